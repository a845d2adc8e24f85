// Makes the explorer's form live. The server decides everything; this file keeps the state, and says when to ask.
import { completeMnemonics } from "./completion.js";
import { editable, Pane, readOnly, redo, undo } from "./editor.js";
import { link, readLink, textQuery } from "./links.js";
import { copy, say, showFailure, showPending } from "./site.js";
import { keepDraft, keepUpload, keptUpload, takeDraft } from "./storage.js";

const byId = (id) => document.getElementById(id);
const form = byId("explorer");
const box = form.elements.q;
const root = document.documentElement.dataset.root;
const { limits, ...first } = JSON.parse(form.dataset.answer);
const SETTINGS = ["wave", "true16", "format", "to", "to-wave"];
const SELECTION = ["line", "offset", "row"];
const EDITS = ["fix", "flip"];
// A run of typing is one step for Back. A pause, or any other action, starts a new one.
const PAUSE_MS = 3000;
// How long a request may hold up the next. To cut one off costs the server its process, and all that this has cached.
const patienceMs = (input) => 400 + input.length / 5;

// The state is the editor's text, or else `code`, and `options`.
let code = "";
let options = new URLSearchParams();
let upload = null;
// What the next request must do. It stays until an answer to the present state is in, so that none of it is lost.
let pending = { buttons: [] };
// Counts changes. An answer is shown only if there has been none since it was asked for.
let version = 0;
let shown = first;
const flippedAt = new Set();
let register = "";
let lastTyped = -Infinity;
let timer;
let asking = Promise.resolve();
let inFlight = null;

const editor = new Pane(box.parentElement, box.value, { "aria-label": box.ariaLabel, id: "q" }, {
  edit(isPaste, isNew) {
    if (code) options.delete("wave");
    if (code || isNew) options.delete("name");
    [code, register] = ["", ""];
    pending.buttons = pending.buttons.filter(([name]) => !EDITS.includes(name) && name !== "select");
    if (isNew || shown.layout !== "offset") setSelection("line", isNew ? null : editor.caretLine);
    pending.reveal = false;
    const isStep = isPaste || performance.now() - lastTyped > PAUSE_MS;
    changed({ isStep, rows: true, reveal: isNew, delay: isPaste ? 0 : editor.doc.length > 50_000 ? 250 : 60 });
    lastTyped = isPaste ? -Infinity : performance.now();
  },
  select(isStep) {
    const mayBeLong = form.ariaBusy && shown.layout === "short" && editor.doc.lines > 1;
    if (shown.layout === "line" || mayBeLong) selected(editor, "line", editor.caretLine, isStep);
  },
}, [editable(box.placeholder), completeMnemonics(() => options.getAll("target"))]);

const listing = new Pane(byId("list"), "", { "aria-label": "Instructions" }, {
  select: (isStep) => selected(listing, "offset", listing.caretOffset, isStep),
}, readOnly);

const pane = () => (shown.layout === "offset" ? listing : editor);

function setSelection(name, value) {
  for (const other of SELECTION) options.delete(other);
  if (value !== null) options.set(name, value);
}

function selected(source, name, value, isStep) {
  const moved = options.get(name) !== `${value}`;
  if (!moved && register === (source.caretRegister ?? "")) return;
  if (moved) setSelection(name, value);
  register = source.caretRegister ?? "";
  pending.buttons = pending.buttons.filter(([button]) => !["flip", "select", "go-to"].includes(button));
  pending.reveal = false;
  changed({ isStep: isStep && moved, delay: isStep ? 0 : 60 });
}

function changed({ isStep = true, rows = false, reveal = false, delay = 0 }) {
  version++;
  Object.assign(pending, { isStep: pending.isStep || isStep, rows: pending.rows || rows, reveal: pending.reveal || reveal });
  if (!delay) lastTyped = -Infinity;
  form.ariaBusy = "true";
  clearTimeout(timer);
  if (delay) timer = setTimeout(send, delay);
  else send();
}

// The address bar

let packed = {};
let recorded = Promise.resolve();

function inputQuery() {
  if (!code && packed.doc !== editor.doc) packed = { doc: editor.doc, query: textQuery(editor.doc.toString(), limits) };
  return code || packed.query;
}

/** Writes the present state to the history, in order. Gives its link, or null if it is too long for one. */
function record() {
  const [input, rest, asked] = [inputQuery(), `${options}`.replaceAll("%3A", ":"), pending];
  const wasStep = asked.isStep;
  asked.isStep = false;
  return (recorded = recorded.then(async () => {
    const whole = link(await input, rest, limits);
    const url = new URL(`${root}/?${whole ?? rest}`, location);
    const state = { upload: upload?.id, input: whole ? undefined : await input };
    const isSame = url.href === location.href && state.input === history.state?.input;
    if (isSame) asked.isStep ||= wasStep; // a button changes the state only with its answer
    history[wasStep && !isSame ? "pushState" : "replaceState"](state, "", url);
    return whole && url.href;
  }).catch(() => null));
}

// The address bar follows a moment late, which a page that is closing does not have.
addEventListener("pagehide", () => keepDraft({ href: location.href, text: editor.doc.toString(), options: `${options}` }));

async function open(query, isStep, text) {
  const asked = ++version;
  clearTimeout(timer);
  try {
    const state = await readLink(query);
    if (asked !== version) return;
    ({ code, options } = state);
    editor.setText(text ?? state.text);
  } catch {
    byId("notice").textContent = "The link is cut short or damaged: check that all of it was copied.";
    return;
  }
  [pending, register] = [{ buttons: [] }, ""];
  showSettings();
  changed({ isStep, rows: true, reveal: true });
}

function reopen() {
  const input = history.state?.input;
  open(location.search.slice(1) + (input ? `#${input}` : location.hash), false);
}
addEventListener("popstate", reopen);

// Requests

function send() {
  record();
  asking = ask(version);
}

async function ask(asked) {
  showPending();
  const input = await inputQuery();
  await Promise.race([inFlight?.response, inFlight?.overdue]).catch(() => {});
  if (asked !== version) return;
  inFlight?.controller.abort();
  let body = new URLSearchParams([...new URLSearchParams(input), ...options, ...pending.buttons]);
  if (register) body.set("register", register);
  if (!pending.rows) body.set("has-rows", "1");
  if (pending.file) body = [...body, ["file", pending.file]].reduce((data, pair) => (data.append(...pair), data), new FormData());
  const controller = new AbortController();
  const { signal } = controller;
  inFlight = {
    controller,
    response: fetch(`${root}/`, { method: "POST", body, signal, headers: { "HX-Request-Type": "partial" } }),
    overdue: new Promise((resolve) => setTimeout(resolve, patienceMs(input))),
  };
  let answer;
  try {
    const response = await inFlight.response;
    answer = await response.json();
    answer.isFinal = response.status < 500;
  } catch {
    answer = { error: {} };
  }
  if (asked !== version || signal.aborted) return;
  if (!answer.error) return show(answer, asked);
  if (answer.isFinal) Object.assign(pending, { buttons: [], file: null });
  showFailure(answer.error.message, send, !answer.isFinal);
}

async function show(answer, asked) {
  const input = answer.input === undefined ? null : await readLink(answer.input);
  if (asked !== version) return;
  const { buttons, file, reveal } = pending;
  [shown, options] = [answer, new URLSearchParams(answer.options)];
  if (input) {
    code = input.code;
    editor.setText(input.text);
  }
  for (const [id, html] of Object.entries(answer.parts ?? {})) replace(byId(id), html);
  document.dispatchEvent(new Event("htmx:after:swap")); // what site.js and the pictures listen for
  document.title = `${answer.title} · gfxlens`;
  byId("notice").textContent = answer.notice;
  form.dataset.layout = answer.layout;
  if (answer.rows) {
    const isListed = answer.layout === "offset";
    listing.setText(answer.rows.listing ?? "");
    listing.showRows(isListed ? answer.rows : {});
    editor.showRows(isListed || answer.rows.pasteMarks?.length ? { marks: answer.rows.pasteMarks } : answer.rows);
    showStrip();
  }
  pane().showRelated(answer.related ?? {});
  if ((reveal || (answer.rows && answer.layout === "offset")) && ["line", "offset"].includes(answer.layout)) pane().reveal(answer.row);
  form.ariaBusy = null;
  showPending(false);
  if (!answer.parts) return void (pending = { buttons: [] }); // the page came with this answer
  byId("gist").textContent = answer.gist;
  for (const [name, value] of buttons) if (!answer.notice && ["add", "go-to"].includes(name) && form.elements[name].value === value) form.elements[name].value = "";
  showSettings(answer.notice ? "to" : "");
  if (answer.parts.contents) keepUpload((upload = { id: `${Date.now()}`, file, html: answer.parts.contents, isPart: buttons.length > 0 }));
  record().then((href) => code && buttons.some(([name]) => name === "flip") && flippedAt.add(href));
  pending = { buttons: [] };
  filterFunctions();
  if (answer.parts.contents && !buttons.length) {
    form.elements.containing.value = "";
    filterFunctions();
    byId("contents").querySelector("p > :first-child")?.click();
  }
}

const lastHtml = new Map();

/** The focused button is replaced too, so its successor is found by its place among those of its name. */
function replace(element, html) {
  if (lastHtml.get(element) === html) return;
  lastHtml.set(element, html);
  const { activeElement } = document;
  const alike = () => [...element.querySelectorAll(`button[name="${activeElement.name}"]`)];
  const place = element.contains(activeElement) && element !== activeElement ? alike().indexOf(activeElement) : null;
  const scrolled = element.querySelector("ol.scrolls")?.scrollTop;
  element.innerHTML = html;
  element.querySelector("ol.scrolls")?.scrollTo(0, scrolled);
  if (place !== null) (alike()[place] ?? alike().at(-1) ?? byId("side")).focus({ preventScroll: true });
}

function showSettings(except) {
  for (const name of SETTINGS.filter((it) => it !== except)) {
    const value = options.get(name) ?? (name === "format" ? "auto" : "");
    const control = name === "to" ? form.querySelector("input[name=to]") : form.elements[name];
    if (control !== document.activeElement || name !== "to") control.value = value;
  }
}

let stripTimer;

function showStrip() {
  const strip = byId("strip");
  const { doc } = editor;
  strip.hidden = !shown.strip;
  clearTimeout(stripTimer);
  if (strip.hidden) return;
  strip.ariaBusy = "true";
  stripTimer = setTimeout(async () => {
    const body = new URLSearchParams(`${await inputQuery()}&${options}`);
    const response = await fetch(`${root}/explorer/strip`, { method: "POST", body }).catch(() => null);
    const html = response?.ok && (await response.text());
    const isHalfTyped = /^\s*\w+$/.test(doc.toString()) && !html?.includes?.('"yes"');
    if (!html || doc !== editor.doc || isHalfTyped) return;
    replace(strip, html);
    strip.ariaBusy = null;
    document.dispatchEvent(new Event("htmx:after:swap"));
  }, 200);
}

// Controls

function press(name, value) {
  if (name === "fix") {
    const [, line, text] = /^(\d*):(.*)$/s.exec(value);
    const now = line ? editor.lineNow(Number(line)) : !editor.isEdited && "";
    const isShifted = pending.buttons.some(([it, earlier]) => it === "fix" && earlier !== `${now}:${text}`);
    if (now === 0 || now === false || isShifted) return say("That fix is for text that has changed");
    if (pending.buttons.some(([it]) => it === "fix")) return;
    value = `${now}:${text}`;
  } else if (name === "flip") {
    if (editor.isEdited) return say("Those bits are of text that has changed");
    const answered = new URLSearchParams(shown.options);
    for (const it of SELECTION) answered.has(it) ? options.set(it, answered.get(it)) : options.delete(it);
  } else if (name === "select" && editor.isEdited) {
    return say("That place is in text that has changed");
  }
  pending.buttons.push([name, value]);
  const moves = ["select", "go-to"].includes(name);
  changed({ rows: !moves, reveal: moves || EDITS.includes(name) });
}

function setOption(name, value) {
  if (value && value !== "auto") options.set(name, value);
  else options.delete(name);
  changed({ rows: true });
}

function openFunction(query) {
  byId("functions").open = false;
  open(`${query}&${new URLSearchParams([...options].filter(([name]) => name.startsWith("to")))}`, true);
}

function openFile(file, ...buttons) {
  if (file.size > limits.upload - 4096 - (code.length || editor.doc.length)) {
    byId("notice").textContent = `${file.name} is larger than ${limits.upload >> 20} MiB. Open it with gfxlens decode.`;
    return;
  }
  pending.file = file;
  pending.buttons.push(...buttons);
  changed({ rows: true, reveal: true });
}

function filterFunctions() {
  const words = form.elements.containing.value.toLowerCase().split(/\s+/);
  let target = "";
  for (const it of byId("functions").querySelectorAll("h2, p")) {
    if (it.matches("h2")) target = it.firstChild.textContent;
    const text = `${target}\n${it.firstChild.textContent}\n${it.firstChild.title}`.toLowerCase();
    it.hidden = it.matches("p") && !words.every((word) => text.includes(word));
  }
}

form.addEventListener("submit", (event) => {
  const { name, value, dataset, formAction } = event.submitter ?? {};
  event.preventDefault();
  if (event.submitter?.hasAttribute("formaction")) download(formAction);
  else if (dataset?.step) pane().step(Number(dataset.step));
  else if (name === "open") openFunction(value);
  else if (name === "to") setOption(name, value);
  else if (name === "strip") showStrip();
  else if (name === "register") {
    register = value;
    changed({ isStep: false });
  } else if (name) {
    if (name === "remove") event.submitter.parentElement.classList.add("leaving");
    lastHtml.delete(byId("targets"));
    byId("functions").open = false;
    press(name, value);
  }
});

/** Posts the state as a form of its own. */
async function download(action) {
  const post = Object.assign(document.createElement("form"), { action, method: "post", hidden: true });
  for (const [name, value] of new URLSearchParams(`${await inputQuery()}&${options}`)) {
    post.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  document.body.appendChild(post).submit();
}

function enter({ name, value }) {
  if (name === "to") setOption(name, value.trim());
  else if (name !== "containing") value.trim() && press(name, value);
  else if (upload?.file && (upload.isPart || byId("contents").querySelector(".left-out"))) openFile(upload.file, [name, value]);
  else byId("functions").querySelector("p:not([hidden]) > :first-child")?.click();
}

function takeBack(isRedo) {
  if (!code) (isRedo ? redo : undo)(editor.view);
  else if (flippedAt.has(location.href) && !isRedo) history.back(); // a function has no text, and its flips are steps
}

form.addEventListener("keydown", (event) => {
  const { key, target, shiftKey } = event;
  const isTextBox = target.matches("input[list], input[name=go-to], input[name=containing]");
  if (key === "Enter" && isTextBox) enter(target);
  else if (key === "F8") pane().step(shiftKey ? -1 : 1);
  // A fix or a flipped bit can be undone from where it was clicked.
  else if (key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey) && !target.closest("input, .entry")) takeBack(shiftKey);
  else return;
  event.preventDefault();
});

form.addEventListener("input", ({ target, inputType }) => {
  const isPicked = target.list && (!inputType || inputType === "insertReplacementText");
  if (isPicked) enter(target);
  else if (target.name === "containing") filterFunctions();
});

form.addEventListener("change", ({ target }) => {
  if (target.type === "file" && target.files[0]) {
    openFile(target.files[0]);
    target.value = "";
  } else if (SETTINGS.includes(target.name) && target.name !== "to") setOption(target.name, target.value);
});

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("#contents a, a.skip");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault(); // the skip link would take the input's place after the "#"
  if (anchor.matches(".skip")) editor.view.focus();
  else openFunction(anchor.search.slice(1));
});
byId("functions").addEventListener("toggle", ({ target }) => target.open && form.elements.containing.focus());

addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
});

byId("copy-link").addEventListener("click", async () => {
  if (pending.buttons.length || pending.file) await asking;
  const href = await record();
  if (href) copy(href);
  else say("Not copied: this input is too long for a link");
});

// Start

const { defaultValue, value, autofocus } = box;
const hadFocus = document.activeElement === box;
box.remove();
if (autofocus || hadFocus) {
  editor.view.dispatch({ selection: { anchor: editor.doc.length } });
  editor.view.focus();
}
if (history.state?.upload) {
  const { id } = (upload = { id: history.state.upload });
  keptUpload(id).then((kept) => kept && upload.id === id && replace(byId("contents"), (upload = kept).html));
}
options = new URLSearchParams(first.options);
const draft = takeDraft();
if (draft?.text && draft.text !== defaultValue) open(draft.options, true, draft.text);
else if (/^#(z|code)=/.test(location.hash) || history.state?.input) reopen();
else if (value !== defaultValue) changed({ rows: true });
else {
  pending.reveal = true;
  show(first, version);
}
