// Writes static/vendor/codemirror.min.js, and beside it the licence of every package in it.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const stem = "../../static/vendor/codemirror";
const options = { bundle: true, format: "esm", minify: true, metafile: true };
const { metafile } = await build({ entryPoints: ["entry.js"], outfile: `${stem}.min.js`, ...options });

const folders = Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const licences = [...new Set(folders)].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`));
  return `${name} ${version}\n\n${readFileSync(`${folder}/LICENSE`, "utf8").trim()}\n`;
});
writeFileSync(`${stem}.LICENSE.txt`, licences.join("\n\n"));
