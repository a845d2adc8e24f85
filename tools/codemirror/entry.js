// What the pages take from CodeMirror.
import { StyleModule } from "style-mod";

export { acceptCompletion, autocompletion, closeCompletion } from "@codemirror/autocomplete";
export { defaultKeymap, history, historyKeymap, isolateHistory, redo, undo } from "@codemirror/commands";
export { setDiagnostics } from "@codemirror/lint";
export { search, searchKeymap } from "@codemirror/search";
export { ChangeSet, EditorState, Prec, StateEffect, StateField, Transaction } from "@codemirror/state";
export { Decoration, EditorView, GutterMarker, ViewPlugin } from "@codemirror/view";
export { gutter, keymap, lineNumbers, placeholder } from "@codemirror/view";

// In a document, CodeMirror writes a <style> element, which the content security policy forbids. For a root that has
// no head, such as a shadow root, it adopts a constructed style sheet, which is allowed. So it is given such a root.
const headless = {
  ownerDocument: document,
  get adoptedStyleSheets() { return document.adoptedStyleSheets; },
  set adoptedStyleSheets(sheets) { document.adoptedStyleSheets = sheets; },
};
const mount = StyleModule.mount;
StyleModule.mount = (_root, modules) => mount(headless, modules);
