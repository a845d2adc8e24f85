// Makes the explorer's form live. The server decides everything; this file only says when to ask it.
import { completeMnemonics } from "./completion.js";
import { copy, say } from "./site.js";

const form = document.getElementById("explorer");
const { q: box, add, format } = form.elements;
const answer = document.getElementById("answer");
const edited = () => form.dispatchEvent(new Event("edit"));

// A run of typing is one step for Back. A pause, or any other action, starts a new one.
const PAUSE_MS = 3000;
let lastTyped = -Infinity;
let caretLine = null;
let upToDate = Promise.resolve();
let caughtUp = null;
let focused = null;

function expectAnswer() {
  if (!caughtUp) upToDate = new Promise((resolve) => (caughtUp = resolve));
}

box.addEventListener("input", (event) => {
  const pasted = event.inputType === "insertFromPaste";
  caretLine = pasted ? "" : box.value.slice(0, box.selectionStart).split("\n").length;
  expectAnswer();
  edited();
});
// A button with an action of its own leads to another page, so htmx must not see it.
document.addEventListener("submit", (event) => event.submitter?.hasAttribute("formaction") && event.stopPropagation(), true);
form.addEventListener("change", ({ target }) => {
  if (target !== box && target !== add) form.requestSubmit();
});
add.addEventListener("input", (event) => {
  const pickedFromList = !event.inputType || event.inputType === "insertReplacementText";
  if (pickedFromList && add.value) form.requestSubmit();
});
answer.addEventListener("click", ({ target }) => {
  if (!target.closest("button") && getSelection().isCollapsed) target.closest(".rows tr")?.querySelector("button")?.click();
});
document.getElementById("copy-link").addEventListener("click", async () => {
  await upToDate;
  copy(location.href);
});

form.addEventListener("htmx:config:request", ({ target, detail: { ctx } }) => {
  if (target !== form) return;
  expectAnswer();
  const body = ctx.request.body;
  if (ctx.sourceEvent.type === "edit") {
    body.delete("add"); // a name half typed is not yet a target
    body.set("line", caretLine);
    if (caretLine === "") body.delete("offset");
    if (performance.now() - lastTyped < PAUSE_MS) body.set("history", "replace");
    lastTyped = performance.now();
  } else {
    lastTyped = -Infinity;
  }
  ctx.sent = { text: box.value, add: body.get("add") };
});

document.addEventListener("htmx:before:history:update", (event) => {
  if (event.detail.history.path === location.pathname + location.search) event.preventDefault();
});

// The swap replaces the button that was pressed, so its successor is found by its place among its kind.
const kin = (name) => [...form.querySelectorAll(`button[name="${name}"]`)];

form.addEventListener("htmx:after:request", ({ target }) => {
  if (target !== form) return;
  const pressed = document.activeElement;
  focused = pressed.matches("button[name]") ? { name: pressed.name, place: kin(pressed.name).indexOf(pressed) } : null;
});

form.addEventListener("htmx:after:swap", ({ target, detail: { ctx } }) => {
  if (target !== form || !ctx.sent) return;
  answer.classList.remove("stale");
  const typedSince = box.value !== ctx.sent.text;
  const newText = document.getElementById("new-text");
  if (newText && !typedSince) {
    box.value = newText.value;
    format.value = newText.dataset.format;
  }
  if (ctx.sent.add && !answer.querySelector("[role=alert]")) add.value = "";
  if (focused) (kin(focused.name)[focused.place] ?? answer.querySelector(".menu summary"))?.focus({ preventScroll: true });
  showSelectedRow();
  if (!typedSince) settle();
});

form.addEventListener("htmx:error", ({ target }) => {
  if (target !== form) return;
  answer.classList.add("stale");
  say("The server did not answer");
  settle();
});

function settle() {
  caughtUp?.();
  caughtUp = null;
}

function showSelectedRow() {
  const row = answer.querySelector(".rows [aria-current]");
  if (row) row.closest(".rows").scrollTop = row.offsetTop - 100;
}

showSelectedRow();
completeMnemonics(box, document.getElementById("suggestions"), () => new FormData(form).getAll("target"));
