// The explorer's state in the address bar. The page writes it itself, so that no input waits for the server to be kept.
// app/permalinks.py reads these links, and writes the same ones for a browser without scripts.

const INPUT = ["q", "z", "code", "address", "relocations", "descriptor", "metadata"];

const piped = (bytes, stream) => new Response(new Blob([bytes]).stream().pipeThrough(stream));

async function pack(text) {
  const bytes = new Uint8Array(await piped(text, new CompressionStream("deflate")).arrayBuffer());
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), (it) => it.charCodeAt(0));
  return piped(bytes, new DecompressionStream("deflate")).text();
}

/** The parameter that holds a text. */
export async function textQuery(text, limits) {
  const plain = text.length <= limits.readable && `${new URLSearchParams({ q: text })}`.replaceAll("%2C", ",").replaceAll("%3A", ":");
  return plain && plain.length <= limits.readable ? plain : `z=${await pack(text)}`;
}

/** What follows a link's "?". Browsers never send what follows "#". Null if the input is too long for any link. */
export function link(input, options, limits) {
  const length = input.length + options.length;
  return length < limits.query ? `${input}&${options}` : length < limits.link ? `${options}#${input}` : null;
}

/** A link's text, or else the parameters of its machine code; and the rest. Throws if the text is damaged. */
export async function readLink(query) {
  const options = new URLSearchParams(query.replace("#", "&"));
  const input = new URLSearchParams([...options].filter(([name]) => INPUT.includes(name)));
  for (const name of INPUT) options.delete(name);
  if (input.has("code")) return { text: "", code: `${input}`, options };
  return { text: input.has("z") ? await unpack(input.get("z")) : (input.get("q") ?? ""), code: "", options };
}
