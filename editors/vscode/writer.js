// Writes one dictation into the document in which it began, at that document's cursor.
const vscode = require("vscode");
const { Pieces } = require("./pieces");

const CONTEXT = 1000; // characters that the daemon gets from each side of the cursor
const EDIT_ATTEMPTS = 20; // An edit is refused when the user types at the same moment.

class Writer {
  constructor(editor, ghost) {
    this.document = editor.document;
    this.position = editor.selection.end;
    this.ghost = ghost;
    this.beginDictation();
  }

  beginDictation() {
    this.version = undefined; // of the document, after this dictation's latest edit
    this.pieces = new Pieces(this.document);
  }

  follow({ document, contentChanges }) {
    if (document === this.document) for (const change of contentChanges) this.pieces.follow(change);
  }

  /** The editor that shows the document, if any does. */
  locate() {
    const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
    const editor = editors.find((candidate) => candidate?.document === this.document);
    this.position = this.document.validatePosition(editor?.selection.end ?? this.position);
    return editor;
  }

  around() {
    this.locate();
    const offset = this.document.offsetAt(this.position);
    const text = (distance) => {
      const range = new vscode.Range(this.position, this.document.positionAt(Math.max(0, offset + distance)));
      return this.document.getText(range).toWellFormed();
    };
    return { before: text(-CONTEXT), after: text(CONTEXT) };
  }

  /** Returns false when the document does not take the text. */
  async insert(text, utterance) {
    for (let attempt = 0; attempt < EDIT_ATTEMPTS && !this.document.isClosed; attempt++) {
      const editor = this.locate();
      const at = this.position;
      const start = this.document.offsetAt(at);
      // An undo step begins at an utterance's first whole word, so that a closing mark stays with its sentence.
      const joins = this.version === this.document.version && (utterance === this.step || !/^( .|\n)/.test(text));
      if (!(await this.edit(editor, [new vscode.Range(at, at)], text, !joins))) continue;
      if (!joins) this.step = utterance;
      this.pieces.add(text, utterance, start);
      this.moveCursor(editor, at, text);
      return true;
    }
    return false;
  }

  /** Returns false, and changes nothing, if the text is not as it was inserted. */
  async erase(utterance, keep) {
    let taken, erased;
    for (let attempt = 0; attempt < EDIT_ATTEMPTS && !erased; attempt++) {
      taken = this.pieces.after(utterance, keep);
      if (!taken.length) return true;
      const ranges = taken.map((piece) => this.pieces.range(piece));
      if (this.document.isClosed || ranges.includes(undefined)) break;
      const editor = this.locate();
      const offset = this.document.offsetAt(this.position);
      const size = this.document.getText().length;
      erased = await this.edit(editor, ranges, "", true);
      if (erased && !editor) this.position = this.document.positionAt(offset - size + this.document.getText().length);
    }
    this.pieces.drop(taken);
    return erased;
  }

  async edit(editor, ranges, text, undoStopBefore) {
    if (editor) {
      const build = (edit) => ranges.forEach((range) => (text ? edit.insert(range.start, text) : edit.delete(range)));
      if (!(await editor.edit(build, { undoStopBefore, undoStopAfter: false }))) return false;
    } else {
      const edit = new vscode.WorkspaceEdit();
      for (const range of ranges) edit.replace(this.document.uri, range, text);
      if (!(await vscode.workspace.applyEdit(edit))) return false;
    }
    this.version = this.document.version;
    return true;
  }

  moveCursor(editor, at, text) {
    const lines = text.split("\n");
    const start = lines.length > 1 ? new vscode.Position(at.line + lines.length - 1, 0) : at;
    this.position = start.translate(0, lines.at(-1).length);
    const cursor = new vscode.Selection(this.position, this.position);
    if (editor && !editor.selection.isEmpty) editor.selection = cursor;
    editor?.revealRange(cursor);
  }

  showDraft(draft) {
    const editor = this.locate();
    // A decoration has one line, and collapses ordinary spaces.
    const contentText = draft.replaceAll("\n", "⏎").replaceAll(" ", "\u00a0");
    const range = new vscode.Range(this.position, this.position);
    this.clearDraft();
    if (draft) editor?.setDecorations(this.ghost, [{ range, renderOptions: { after: { contentText } } }]);
  }

  clearDraft() {
    for (const editor of vscode.window.visibleTextEditors) editor.setDecorations(this.ghost, []);
  }
}

module.exports = { Writer };
