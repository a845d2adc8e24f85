// Comforts for the listing's pages, which all work without them.
import { copy } from "./site.js";

document.getElementById("copy-link")?.addEventListener("click", () => copy(location.href));

// A browser shows the refusal of a body that it is still sending as a broken connection.
const chooser = document.querySelector("input[data-largest]");
chooser?.addEventListener("change", () => {
  const largest = Number(chooser.dataset.largest);
  const fits = (chooser.files[0]?.size ?? 0) < largest - 4096; // the rest of the form counts too
  chooser.setCustomValidity(fits ? "" : `This file is larger than ${largest >> 20} MiB. Open it with gfxlens decode.`);
  chooser.reportValidity();
});

document.getElementById("find")?.addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const build of document.querySelectorAll(".build")) {
    for (const row of build.querySelectorAll("tbody tr")) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
    if (wanted) build.open = Boolean(build.querySelector("tbody tr:not([hidden])"));
  }
});

const form = document.getElementById("listing");
let scrolled = 0;

// The rows stay where they were, unless the selected one is out of sight.
function reveal() {
  const row = document.getElementById("selected");
  const box = row?.closest(".code");
  if (!box) return;
  box.scrollTop = scrolled;
  const top = row.offsetTop - box.scrollTop;
  if (top < box.querySelector("thead").offsetHeight || top + row.offsetHeight > box.clientHeight) {
    box.scrollTop = row.offsetTop - box.clientHeight / 3;
  }
  row.scrollIntoView({ block: "nearest" });
}

if (form) {
  reveal();
  form.addEventListener("click", ({ target }) => {
    if (!target.closest("button") && getSelection().isCollapsed) target.closest(".code tr")?.querySelector("button")?.click();
  });
  form.addEventListener("htmx:after:request", () => (scrolled = form.querySelector(".code")?.scrollTop ?? 0));
  form.addEventListener("htmx:after:swap", () => {
    reveal();
    form.querySelector("#selected button")?.focus({ preventScroll: true });
  });
}
