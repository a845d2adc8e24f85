// Behaviour that any page gets from its markup: data-field, data-roving, data-copy and details.menu.

const toast = document.getElementById("toast");
let toastTimer;

export function say(message) {
  toast.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), 2500);
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    say("Copied");
  } catch {
    prompt("Copy this:", text); // a page served over plain HTTP has no clipboard
  }
}

// A request that takes a moment says so, and one that fails offers another try.
const network = document.getElementById("network");
let retryTimer;

export function showPending(isPending = true) {
  clearTimeout(retryTimer);
  if (network.className === "pending" && isPending) return;
  network.className = isPending ? "pending" : "";
  network.textContent = isPending ? "Waiting for the server…" : "";
}

export function showFailure(message, retry, retriesItself = true) {
  network.className = "failed";
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Retry", onclick: () => retry() });
  network.replaceChildren(message ? `No answer: ${message}.` : "The server did not answer.", button);
  clearTimeout(retryTimer);
  if (retriesItself) retryTimer = setTimeout(retry, 10_000);
}

let latest;
document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => showPending(Boolean((latest = ctx))));
document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => ctx === latest && showPending(false));
for (const name of ["htmx:error", "htmx:response:error"]) {
  document.addEventListener(name, (event) => {
    const { ctx } = event.detail;
    const isRefusal = ctx?.response?.status < 500; // which comes with a message of its own
    if (ctx === latest && !isRefusal) showFailure("", () => event.target.requestSubmit());
  });
}

// Pointing at or focusing something lights everything that shares a name in data-field.
function light(element) {
  const keys = element?.closest?.("[data-field]")?.dataset.field.split(" ") ?? [];
  for (const other of document.querySelectorAll(keys.length ? "[data-field]" : ".lit")) {
    other.classList.toggle("lit", other.dataset.field.split(" ").some((key) => keys.includes(key)));
  }
}
document.addEventListener("pointerover", (event) => light(event.target));
document.addEventListener("focusin", (event) => light(event.target));

// A data-roving group is one stop for Tab; the arrow keys move inside it.
const stopsOf = (group) => [...group.querySelectorAll("button, a, tr[data-field], span[data-field]")];

function prepareGroups() {
  for (const group of document.querySelectorAll("[data-roving]:not([data-roving='ready'])")) {
    group.dataset.roving = "ready";
    const stops = stopsOf(group);
    const first = stops.find((stop) => stop.closest("[aria-current]")) ?? stops[0];
    for (const stop of stops) stop.tabIndex = stop === first ? 0 : -1;
  }
}
prepareGroups();
document.addEventListener("htmx:after:swap", prepareGroups);

document.addEventListener("focusin", ({ target }) => {
  const group = target.closest("[data-roving]");
  if (group) for (const stop of stopsOf(group)) stop.tabIndex = stop === target ? 0 : -1;
});

document.addEventListener("keydown", (event) => {
  const group = event.target.closest("[data-roving]");
  if (!group || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
  const stops = stopsOf(group);
  const at = stops.indexOf(event.target);
  const row = group.matches(".diagram") ? 32 : 1;
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, ArrowUp: at - row, ArrowDown: at + row, Home: 0, End: stops.length - 1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  stops[to]?.focus();
});

document.addEventListener("click", ({ target }) => {
  const copied = target.closest("[data-copy]");
  if (copied) copy(copied.dataset.copy);
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (copied && menu.contains(copied)) menu.querySelector("summary").focus();
    if (copied || !menu.contains(target)) menu.open = false;
  }
});

document.addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && event.target.closest(".menu[open]");
  if (!menu) return;
  event.preventDefault(); // which would empty a search box
  menu.open = false;
  menu.querySelector("summary").focus();
});
