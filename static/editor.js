// The left pane: CodeMirror, as the editor of the input and as the list of machine code.
// The server speaks of rows, which are lines of assembly or offsets in machine code, in the text that it was sent.
import * as cm from "./vendor/codemirror.min.js";

const LANES = 5;
const LANE_WIDTH = 5;
const TOKENS = /(?<comment>(?:;|\/\/).*|\/\*.*?\*\/)|(?<string>"(?:[^"\\]|\\.)*")|(?<label>^\s*[\w.$]+:|^\S.*:$)|(?<jump>→ \w+)|(?<pc><- PC)|(?<register>\b(?:[sva]|ttmp)(?:\d+\b|\[\d+(?::\d+)?\])|\b(?:(?:vcc|exec)(?:_lo|_hi)?|m0|scc)\b)|(?<directive>(?<!\w)\.[a-z]\w*)|(?<mnemonic>\b(?:[sv]|ds|t?buffer|flat|global|scratch|image|lds|tensor|cluster)_\w+)|(?<number>\b(?:0x[\da-f]+|\d+(?:\.\d+)?)\b)/gi;

function* tokens(line) {
  for (const match of line.text.slice(0, 2000).matchAll(TOKENS)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    yield { kind, text: match[0], from: line.from + match.index, to: line.from + match.index + match[0].length };
  }
}

/** The index of the last of the rising `values` that is no more than `wanted`, or -1. */
function lastUpTo(values, wanted) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= wanted) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** An answer's columns, by line of the document. */
class Rows {
  constructor({ lines, offsets = [], bytes = [], branches = [], addresses = [], marks = [], listing }, doc) {
    Object.assign(this, { lines, offsets, bytes, addresses, doc, isListing: listing !== undefined });
    this.dwords = this.isListing && bytes.some((it) => it.length > 16) ? 3 : 2; // in the gutter
    this.marks = marks.map(([row, ...rest]) => [this.lineOf(row), ...rest]).filter(([line]) => line <= doc.lines);
    this.severities = new Map();
    for (const [line, , , severity] of this.marks) if (this.severities.get(line) !== "error") this.severities.set(line, severity);
    this.destinations = new Map(branches.map((ends) => ends.map((row) => this.lineOf(row))));
    this.arrivals = new Set(this.destinations.values());
    this.lanes = this.#lanes();
  }

  lineOf(row) {
    return this.isListing ? Math.max(lastUpTo(this.offsets, row), 0) + 1 : row;
  }

  /** For each lane of arrows and each line: 1 where an arrow starts downwards, 2 where it passes, 3 where it ends. */
  #lanes() {
    const lanes = Array.from({ length: this.destinations.size ? LANES : 0 }, () => new Uint8Array(this.doc.lines + 1));
    const spans = [...this.destinations].map((ends) => ends.sort((a, b) => a - b)).sort((a, b) => a[1] - a[0] - (b[1] - b[0]));
    for (const [top, bottom] of spans) {
      const lane = lanes.find((it) => !it.subarray(top, bottom + 1).some(Boolean));
      if (lane && top < bottom) [lane.fill(2, top, bottom)[top], lane[bottom]] = [1, 3];
    }
    return lanes;
  }

  arrows(line) {
    const right = (LANES + 1) * LANE_WIDTH;
    const strokes = this.lanes.map((lane, index) => {
      const x = right - (index + 2) * LANE_WIDTH + 0.5;
      return ["", `M${right} 10H${x}V20`, `M${x} 0V20`, `M${x} 0V10H${right}`][lane[line]];
    });
    if (this.destinations.has(line)) strokes.push(`M${right} 10h-6`);
    if (this.arrivals.has(line)) strokes.push(`M${right - 7} 10h7m-4 -3l4 3l-4 3`);
    return strokes.join("");
  }

  /** A line's address and dwords. */
  code(line) {
    const last = this.lines ? lastUpTo(this.lines, line) : line - 1;
    const first = this.lines ? lastUpTo(this.lines, line - 1) + 1 : last;
    if (first > last || !this.bytes[first]) return "";
    const offset = this.offsets[first];
    const [start, base] = this.addresses.findLast(([it]) => it <= offset) ?? [];
    const address = (base ? BigInt(base) + BigInt(offset - start) : offset).toString(16).padStart(4, "0");
    const dwords = this.bytes[first].match(/.{1,8}/g).map((it) => (it.length < 8 ? it : it.match(/../g).reverse().join("")));
    return `${address}  ${last > first ? `▸ ${last - first + 1} rows` : dwords.slice(0, this.dwords).join(" ") + (dwords[this.dwords] ? "…" : "")}`;
  }
}

// The last answer, and the edits since it was asked for.
const setAnswer = cm.StateEffect.define();
const answered = cm.StateField.define({
  create: ({ doc }) => ({ rows: new Rows({}, doc), related: new Map(), changes: cm.ChangeSet.empty(doc.length).desc }),
  update(value, { docChanged, changes, effects }) {
    if (docChanged) value = { ...value, changes: value.changes.composeDesc(changes.desc) };
    return effects.reduce((it, effect) => (effect.is(setAnswer) ? { ...it, ...effect.value } : it), value);
  },
});

/** The number that a line has in another version of the document; 0 if it has been changed. */
function numberIn(doc, line, changes) {
  const other = doc.lineAt(changes.mapPos(line.from, 1));
  return other.length === line.length && other.text === line.text ? other.number : 0;
}

function answeredLine(state, position) {
  const { rows, changes } = state.field(answered);
  return numberIn(rows.doc, state.doc.lineAt(position), changes.invertedDesc);
}

class Marker extends cm.GutterMarker {
  constructor(value, draw) {
    super();
    Object.assign(this, { value, toDOM: () => draw(value) });
  }
  eq(other) {
    return this.value === other.value;
  }
}

function drawArrows(path) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.appendChild(make("path")).setAttribute("d", path);
  return svg;
}

function column(name, draw, domEventHandlers) {
  return cm.gutter({
    class: `cm-${name}`,
    lineMarker({ state }, { from }) {
      const line = answeredLine(state, from);
      const value = line && state.field(answered).rows[name](line);
      return value ? new Marker(value, draw) : null;
    },
    lineMarkerChange: ({ state, startState }) => state.field(answered) !== startState.field(answered),
    domEventHandlers,
  });
}

/** Only the lines in view are coloured. */
function decorate({ state, visibleRanges }) {
  const { rows, related } = state.field(answered);
  const caret = state.doc.lineAt(state.selection.main.head).number;
  const found = [];
  for (let number = 0, index = 0; index < visibleRanges.length; index++) {
    const { from, to } = visibleRanges[index];
    for (number = Math.max(number, state.doc.lineAt(from).number); number <= state.doc.lineAt(to).number; number++) {
      const line = state.doc.line(number);
      const before = answeredLine(state, line.from);
      const kinds = [number === caret && "current", rows.severities.get(before), ...(related.get(before) ?? [])].filter(Boolean);
      if (kinds.length) found.push(cm.Decoration.line({ class: kinds.map((it) => `is-${it}`).join(" ") }).range(line.from));
      for (const it of tokens(line)) found.push(cm.Decoration.mark({ class: `cm-${it.kind}` }).range(it.from, it.to));
    }
  }
  return cm.Decoration.set(found, true);
}

const colours = cm.ViewPlugin.define(
  (view) => ({ decorations: decorate(view), update({ view }) { this.decorations = decorate(view); } }),
  { decorations: (it) => it.decorations },
);

const fromPage = cm.Transaction.remote;

export class Pane {
  /** `on` has `edit(isPaste, isNew)` and `select(isStep)`. New text replaces most of the old. A step is what Back should undo. */
  constructor(parent, text, attributes, on, extensions) {
    const follow = (view, position) => {
      const destination = view.state.field(answered).rows.destinations.get(answeredLine(view.state, position));
      if (!destination) return false;
      for (const line of [view.state.doc.lineAt(position).number, this.lineNow(destination)]) this.#choose(line);
      return true;
    };
    const choose = (view, { from }) => (this.#choose(view.state.doc.lineAt(from).number), true);
    const common = [
      answered,
      colours,
      column("arrows", drawArrows, { click: (view, line) => follow(view, line.from) }),
      column("code", (it) => document.createTextNode(it), { click: choose }),
      cm.search({ top: true }),
      cm.keymap.of([{ key: "Enter", run: (view) => view.state.readOnly && follow(view, view.state.selection.main.head) }, ...cm.searchKeymap, ...cm.defaultKeymap]),
      cm.EditorView.contentAttributes.of({ tabindex: "0", ...attributes }),
      cm.EditorView.domEventHandlers({
        click: ({ target }, view) => Boolean(target.closest(".cm-jump")) && follow(view, view.posAtDOM(target)),
        drop: ({ dataTransfer }) => dataTransfer.files.length > 0, // the page uploads it
      }),
      cm.EditorView.updateListener.of(({ changes, docChanged, selectionSet, state, transactions }) => {
        const has = (event) => transactions.some((it) => it.isUserEvent(event));
        if (transactions.some((it) => it.annotation(fromPage))) return;
        let inserted = 0;
        changes.iterChangedRanges((_from, _to, from, to) => (inserted += to - from));
        const isNew = inserted > Math.max(state.doc.length / 2, 60);
        if (docChanged) on.edit(isNew || has("input.paste") || has("input.drop"), isNew);
        else if (selectionSet) on.select(has("select.pointer") || has("select.step"));
      }),
    ];
    this.view = new cm.EditorView({ parent, doc: text, extensions: [extensions, common] });
  }

  get doc() {
    return this.view.state.doc;
  }

  get caretLine() {
    return this.doc.lineAt(this.view.state.selection.main.head).number;
  }

  get caretOffset() {
    return this.view.state.field(answered).rows.offsets[this.caretLine - 1];
  }

  get caretRegister() {
    const { head } = this.view.state.selection.main;
    return [...tokens(this.doc.lineAt(head))].find((it) => it.kind === "register" && it.from <= head && head <= it.to)?.text;
  }

  get isEdited() {
    return !this.view.state.field(answered).changes.empty;
  }

  /** Where a line of the last answer is now; 0 if it has been changed. */
  lineNow(number) {
    const { rows, changes } = this.view.state.field(answered);
    return number >= 1 && number <= rows.doc.lines ? numberIn(this.doc, rows.doc.line(number), changes) : 0;
  }

  /** Only what differs is replaced, so that the caret and the view stay, and undo takes back just that. */
  setText(text) {
    const old = this.doc.toString();
    if (old === text) return;
    let [from, kept] = [0, 0];
    while (from < old.length && old[from] === text[from]) from++;
    while (kept < Math.min(old.length, text.length) - from && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
    const changes = { from, to: old.length - kept, insert: text.slice(from, text.length - kept) };
    this.view.dispatch({ changes, annotations: [fromPage.of(true), cm.isolateHistory.of("full")] });
  }

  showRows(columns) {
    const { doc } = this;
    const rows = new Rows(columns, doc);
    const diagnostics = rows.marks.map(([number, column, end, severity, message]) => {
      const line = doc.line(number);
      const from = Math.min(line.from + (column && !rows.isListing ? column - 1 : line.text.search(/\S|$/)), line.to);
      return { from, to: end && !rows.isListing ? Math.max(Math.min(line.from + end - 1, line.to), from) : line.to, severity, message };
    });
    const effects = setAnswer.of({ rows, related: new Map(), changes: cm.ChangeSet.empty(doc.length).desc });
    this.view.dispatch({ effects }, cm.setDiagnostics(this.view.state, diagnostics));
    const widest = rows.addresses.map(([, base]) => (base?.length ?? 0) - 2).reduce((a, b) => Math.max(a, b), (rows.offsets.at(-1) ?? 0).toString(16).length);
    this.view.dom.style.setProperty("--address", `${Math.max(widest, 4)}ch`);
    this.view.dom.style.setProperty("--dwords", rows.dwords);
  }

  /** Marks the rows that have to do with the selected one. */
  showRelated(byKind) {
    const { rows } = this.view.state.field(answered);
    const related = new Map();
    for (const [kind, found] of Object.entries(byKind)) {
      for (const line of found.map((row) => rows.lineOf(row))) related.set(line, new Set(related.get(line)).add(kind));
    }
    this.view.dispatch({ effects: setAnswer.of({ related }) });
  }

  /** Puts the caret on a row of the last answer, and brings it into view. */
  reveal(row) {
    this.#moveCaret(this.lineNow(this.view.state.field(answered).rows.lineOf(row)), { annotations: fromPage.of(true) });
  }

  /** Selects the next or the previous marked line, starting over at the end. */
  step(direction) {
    const lines = [...this.view.state.field(answered).rows.severities.keys()].map((it) => this.lineNow(it)).filter(Boolean);
    lines.sort((a, b) => direction * (a - b));
    const caret = this.caretLine;
    this.#choose(lines.find((it) => direction * (it - caret) > 0) ?? lines[0]);
  }

  #choose(number) {
    this.#moveCaret(number, { userEvent: "select.step" });
  }

  #moveCaret(number, how) {
    if (!number) return;
    const line = this.doc.line(number);
    const anchor = number === this.caretLine ? this.view.state.selection.main.head : line.from + line.text.search(/\S|$/);
    const { top, bottom } = this.view.lineBlockAt(anchor);
    const { scrollTop, clientHeight } = this.view.scrollDOM;
    const isInView = top >= scrollTop && bottom <= scrollTop + clientHeight - 20;
    this.view.dispatch({ selection: { anchor }, effects: cm.EditorView.scrollIntoView(line.from, { y: isInView ? "nearest" : "center" }), ...how });
  }
}

export const editable = (placeholder) => [cm.lineNumbers(), cm.history(), cm.keymap.of(cm.historyKeymap), cm.placeholder(placeholder)];
export const readOnly = cm.EditorState.readOnly.of(true);
export const { undo, redo } = cm;
