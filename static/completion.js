// Suggests mnemonics for the first word of a line. Arrows choose, Tab or Enter takes, Escape closes.
import { acceptCompletion, autocompletion, closeCompletion, EditorView, keymap, Prec } from "./vendor/codemirror.min.js";

function wordBeforeCaret({ doc, selection: { main } }) {
  const word = /^\s*([a-z]\w{1,60})$/i.exec(doc.sliceString(Math.max(doc.lineAt(main.head).from, main.head - 200), main.head))?.[1];
  const isHex = /^[0-9a-f]+$/i.test(word);
  return isHex || !main.empty || /\w/.test(doc.sliceString(main.head, main.head + 1)) ? undefined : word;
}

export function completeMnemonics(targets) {
  let asked = {};

  function suggestions(typed) {
    const query = `${new URLSearchParams([["typed", typed], ...targets().map((target) => ["target", target])])}`;
    if (asked.query !== query) {
      const answer = fetch(`${document.documentElement.dataset.root}/explorer/mnemonics.json?${query}`);
      asked = { query, found: answer.then((it) => (it.ok ? it.json() : [])).catch(() => []) };
    }
    return asked.found;
  }

  async function source({ state, pos }) {
    const typed = wordBeforeCaret(state);
    const options = (typed ? await suggestions(typed) : []).map(({ mnemonic, operands, only }) => ({
      label: mnemonic,
      apply: `${mnemonic} `,
      detail: only ? `${operands}  (only ${only})` : operands,
    }));
    return options.length ? { from: pos - typed.length, options, filter: false } : null;
  }

  // The list in view may be for fewer letters, so Tab waits for the answer to the word as it is now.
  let isTyping = false;
  function takeFirst(view) {
    const { state } = view;
    const typed = isTyping && wordBeforeCaret(state);
    if (!typed) return false;
    isTyping = false;
    suggestions(typed).then(([first]) => {
      if (!first || view.state.doc !== state.doc) return;
      const to = state.selection.main.head;
      const changes = { from: to - typed.length, to, insert: `${first.mnemonic} ` };
      view.dispatch({ changes, selection: { anchor: changes.from + changes.insert.length }, userEvent: "input.complete" });
      closeCompletion(view);
    });
    return true;
  }

  return [
    autocompletion({ override: [source], selectOnOpen: false, icons: false, interactionDelay: 0, activateOnTypingDelay: 30 }),
    Prec.highest(keymap.of([
      { key: "Tab", run: (view) => acceptCompletion(view) || takeFirst(view) },
      { key: "Escape", run: () => (isTyping = false) },
    ])),
    EditorView.updateListener.of(({ transactions, selectionSet }) => {
      if (selectionSet) isTyping = transactions.some((it) => it.isUserEvent("input.type") || it.isUserEvent("delete"));
    }),
  ];
}
