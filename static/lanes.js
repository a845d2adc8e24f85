// Pointing at the pictures of templates/lanes/pictures.html, by mouse, touch or arrow keys.
// The handlers are on the document, so pictures may come and go. All facts are read from the page.

const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const ROW = 16;
const REGISTER_BITS = 32;

const all = (parent, selector) => [...parent.querySelectorAll(selector)];
const clamp = (number, count) => Math.max(0, Math.min(number, count - 1));

function mark(picture, chosen, linked, answer) {
  for (const it of all(picture, ".chosen, .linked")) it.classList.remove("chosen", "linked");
  for (const it of linked) it.classList.add("linked");
  chosen.classList.add("chosen");
  const readout = picture.querySelector(".readout");
  if (!readout) return;
  readout.textContent = answer;
  readout.classList.add("answers");
}

/** Such as "0–3, 16". */
function ranges(numbers) {
  const sorted = [...new Set(numbers)].sort((a, b) => a - b);
  const starts = sorted.filter((it, at) => sorted[at - 1] !== it - 1);
  const ends = sorted.filter((it, at) => sorted[at + 1] !== it + 1);
  return starts.map((it, at) => (it === ends[at] ? it : `${it}–${ends[at]}`)).join(", ");
}

const lanesText = (lanes) => `lane${new Set(lanes).size > 1 ? "s" : ""} ${ranges(lanes)}`;

// ---- Lanes and bytes

function chooseLane(box) {
  const map = box.closest(".lane-map");
  const { source, destination } = map.dataset;
  const { lane, reads } = box.dataset;
  if (lane === undefined) {
    const readers = all(map, `.to[data-reads="${reads}"]`);
    const by = readers.length ? lanesText(readers.map((it) => Number(it.dataset.lane))) : "no lane";
    return mark(map, box, [box, ...readers], `Lane ${reads} of ${source} is read by ${by}.`);
  }
  const does = { zero: `reads 0 in place of ${source}`, kept: `does not write ${destination}` }[reads];
  const linked = [box, ...all(box.closest("svg"), `.from[data-reads="${reads}"]`)];
  mark(map, box, linked, `Lane ${lane} ${does ?? `reads ${source} of lane ${reads}`}.`);
}

function chooseBytes(part) {
  const map = part.closest(".byte-map");
  mark(map, part, part.dataset.parts.split(" ").flatMap((it) => all(map, `[data-parts~="${it}"]`)));
}

// ---- Matrices

/** A matrix's elements by block, row and column, and the element of each cell of its tables. */
const elementsByMatrix = new WeakMap();
const elementByCell = new WeakMap();

function elementsOf(matrix) {
  if (!elementsByMatrix.has(matrix)) {
    const read = (cell, block, row, column) => {
      const lanes = Array.from({ length: matrix.dataset.copies }, (_, copy) => Number(cell.textContent) + ROW * copy);
      const [register, bit] = [Number(cell.dataset.r), Number(cell.dataset.b)];
      elementByCell.set(cell, { matrix, block, row, column, lanes, register, bit, cells: [cell] });
      return elementByCell.get(cell);
    };
    elementsByMatrix.set(matrix, all(matrix, ".elements tbody").map((body, block) =>
      [...body.rows].map((line, row) => all(line, "td").map((cell, column) => read(cell, block, row, column)))));
  }
  return elementsByMatrix.get(matrix);
}

const registerName = (first, offset) => first[0] + (Number(first.slice(1)) + offset);

function bitsText({ matrix, register, bit }, first = matrix.dataset.first) {
  const end = bit + Number(matrix.dataset.bits);
  const start = `${registerName(first, register)}[${Math.min(end, REGISTER_BITS) - 1}:${bit}]`;
  return end > REGISTER_BITS ? `${start} and ${registerName(first, register + 1)}[${end - REGISTER_BITS - 1}:0]` : start;
}

function nameText({ matrix, block }, row, column, name = matrix.dataset.name) {
  return `${name}${elementsOf(matrix).length > 1 ? `[${block}]` : ""}[${row}][${column}]`;
}

const placeText = (it, name, first) =>
  `${nameText(it, it.row, it.column, name)}: ${lanesText(it.lanes)}, ${bitsText(it, first)}`;

function groupText(group) {
  const [one] = group;
  const { first, bits } = one.matrix.dataset;
  const low = Math.min(...group.map((it) => it.register));
  const high = Math.max(...group.map((it) => it.register + Math.floor((it.bit + Number(bits) - 1) / REGISTER_BITS)));
  const registers = registerName(first, low) + (high > low ? `–${registerName(first, high)}` : "");
  const name = nameText(one, ranges(group.map((it) => it.row)), ranges(group.map((it) => it.column)));
  return `${name}: ${lanesText(group.flatMap((it) => it.lanes))}, ${registers}`;
}

/** For an element of D: the row or column of each other matrix that it is worked out from. */
function inputsOf({ matrix, block, row, column }) {
  return all(matrix.parentElement, ".matrix").filter((it) => it !== matrix).map((other) => {
    const rows = elementsOf(other)[block];
    if (other.dataset.name === "C") return [rows[row][column]];
    return ["B", "scale_b"].includes(other.dataset.name) ? rows.map((it) => it[column]) : rows[row];
  });
}

function chooseElement(cell) {
  const matrix = cell.closest(".matrix");
  const elements = elementsOf(matrix).flat(2);
  const element = elementByCell.get(cell);
  // With cbsz or blgp, several elements are read from one place.
  const sharing = elements.filter((it) => it.lanes[0] === element.lanes[0] && it.register === element.register && it.bit === element.bit);
  const others = sharing.filter((it) => it !== element).map((it) => nameText(it, it.row, it.column));
  const inputs = matrix.dataset.name === "D" ? inputsOf(element) : [];
  const lines = [
    placeText(element) + (others.length ? `, as ${others.length > 1 ? "are" : "is"} ${others.join(", ")}` : ""),
    ...inputs.map((group) => `from ${group.length > 1 ? groupText(group) : placeText(group[0])}`),
    ...(matrix.dataset.addend ? [`from ${placeText(element, "C", matrix.dataset.addend)}`] : []),
  ];
  const linked = [...sharing, ...inputs.flat()].flatMap((it) => it.cells);
  mark(matrix.closest(".matrices"), cell, linked, lines.join("\n"));
}

/** The same elements the other way round: a row for each part of a register, and a column for each lane. */
function drawRegisters(details) {
  const matrix = details.closest(".matrix");
  const wave = Number(matrix.closest(".matrices").dataset.wave);
  const table = document.createElement("table");
  const heading = (row, scope, textContent) => row.append(Object.assign(document.createElement("th"), { scope, textContent }));
  const head = table.createTHead().insertRow();
  for (const text of ["lane", ...Array(wave).keys()]) heading(head, "col", text);
  const body = table.createTBody();
  const rows = new Map();
  for (const element of elementsOf(matrix).flat(2).sort((a, b) => a.register - b.register || a.bit - b.bit)) {
    const place = bitsText(element);
    if (!rows.has(place)) {
      rows.set(place, body.insertRow());
      heading(rows.get(place), "row", place);
      for (let lane = 0; lane < wave; lane++) rows.get(place).insertCell();
    }
    for (const cell of element.lanes.map((lane) => rows.get(place).cells[lane + 1])) {
      element.cells.push(cell);
      if (elementByCell.has(cell)) continue;
      elementByCell.set(cell, element);
      cell.className = element.cells[0].className.replace(/ (chosen|linked)/g, "");
      cell.dataset.r = element.register;
      cell.textContent = nameText(element, element.row, element.column, "").slice(1, -1).replaceAll("][", ",");
    }
  }
  const group = Object.assign(document.createElement("div"), { tabIndex: 0, role: "group" });
  group.ariaLabel = `${details.textContent}. Arrow keys choose a place.`;
  group.append(table);
  details.append(group);
}

// ---- Events

function choose(target) {
  const it = target.closest?.(".lane-map g, .byte-map [data-parts], .matrix td[data-r]");
  if (!it || it.classList.contains("chosen")) return;
  (it.matches("g") ? chooseLane : it.matches("td") ? chooseElement : chooseBytes)(it);
}

/** What the arrow keys move over, in rows. Blocks follow one another downwards. */
function rowsOf(group) {
  return all(group, "svg, tbody tr").map((row) => all(row, ".to, td[data-r]"));
}

document.addEventListener("pointerover", (event) => choose(event.target));
document.addEventListener("click", (event) => choose(event.target));

document.addEventListener("keydown", (event) => {
  const step = ARROWS[event.key];
  if (!step || event.altKey || event.ctrlKey || event.metaKey || !event.target.matches?.('.movement [role="group"]')) return;
  event.preventDefault();
  const rows = rowsOf(event.target);
  const current = event.target.querySelector(".to.chosen, td.chosen");
  const at = rows.findIndex((row) => row.includes(current));
  const row = rows[at < 0 ? 0 : clamp(at + step[0], rows.length)];
  const next = row[at < 0 ? 0 : clamp(rows[at].indexOf(current) + step[1], row.length)];
  choose(next);
  next.scrollIntoView({ block: "nearest", inline: "nearest" });
});

// `toggle` does not bubble.
document.addEventListener("toggle", ({ target }) => {
  if (target.matches(".matrix .registers") && !target.querySelector("table")) drawRegisters(target);
}, true);

// The switch works by CSS alone. A form around the picture must not take it for a change of its input.
for (const type of ["input", "change"]) {
  document.addEventListener(type, (event) => event.target.matches?.(".by-register") && event.stopPropagation(), true);
}
