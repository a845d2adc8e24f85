// Answers the descriptor form in place, so that typing and flipping bits keep the focus and the scroll position.
// The server sends the same page as it does without scripts.
import { copy } from "./site.js";

const TYPING_PAUSE_MS = 150;
const form = document.getElementById("descriptor");
const failure = document.getElementById("unanswered");
const shown = () => document.getElementById("shown");
let request, typingTimer, lastButton;
// Whether the present history entry came from typing, and so may be replaced by more of it.
let isTyped = false;
let shownQuery = new URL(performance.getEntriesByType("navigation")[0].name).search;

function addressOf(button, withNewTarget) {
  const pairs = [...new FormData(form, button)].filter(([name, value]) => value && (withNewTarget || name !== "add"));
  return `${form.action}?${new URLSearchParams(pairs)}`;
}

async function ask(button, isTyping) {
  clearTimeout(typingTimer);
  request?.abort();
  const { signal } = (request = new AbortController());
  lastButton = button;
  shown().ariaBusy = "true";
  try {
    const response = await fetch(addressOf(button, !isTyping), { signal, headers: { Accept: "text/html" } });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!page.getElementById("shown")) throw new Error(response.statusText);
    show(page, response.redirected);
    if (response.url !== location.href) history[isTyping && isTyped ? "replaceState" : "pushState"](null, "", response.url);
    isTyped = isTyping;
    shownQuery = location.search;
  } catch {
    if (signal.aborted) return;
    failure.hidden = false;
    shown().inert = true;
  }
}

// A button's action ends in a redirect, and only then has the server changed what the boxes should hold.
function show(page, hasActed) {
  const buttons = () => [...form.querySelectorAll(".bits button")];
  const focused = buttons().indexOf(document.activeElement);
  for (const id of ["shown", "chosen"]) document.getElementById(id).replaceWith(page.getElementById(id));
  for (const box of hasActed ? form.querySelectorAll(".inputs [name], [name=add]") : []) {
    box.value = page.querySelector(`[name=${box.name}]`).value;
  }
  failure.hidden = true;
  document.dispatchEvent(new Event("htmx:after:swap")); // site.js prepares the new diagrams for the keyboard
  buttons()[focused]?.focus({ preventScroll: true });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = event.submitter;
  if (button?.name === "remove") {
    button.parentElement.remove(); // at once, so that a second click does not bring it back
    ask(null, false);
  } else if (!(button?.name && shown().ariaBusy)) {
    ask(button, false); // the bits and fixes of an answer that is being replaced would undo what was just asked
  }
});
form.addEventListener("input", ({ target, inputType }) => {
  if (target.name === "add") {
    if (!inputType || inputType === "insertReplacementText") ask(null, false); // chosen from the list
    return;
  }
  request?.abort();
  shown().ariaBusy = "true";
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => ask(null, true), TYPING_PAUSE_MS);
});
failure.querySelector("button").addEventListener("click", () => ask(lastButton, false));
document.getElementById("copy-descriptor-link").addEventListener("click", () => copy(addressOf(null, false)));


const followHistory = () => location.search === shownQuery || location.reload();
addEventListener("popstate", followHistory);
followHistory(); // Back may have been pressed again before this script arrived
