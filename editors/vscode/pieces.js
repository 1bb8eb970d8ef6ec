// Remembers where each token of a dictation stands in its document, so that the token can be erased.
const vscode = require("vscode");

const KEPT = 2000; // tokens that the daemon can take back

class Pieces {
  constructor(document) {
    this.document = document;
    this.list = [];
  }

  /** Notes text that begins at the offset `start`. */
  add(text, utterance, start) {
    const last = this.list.at(-1);
    const before = last?.utterance === utterance ? last.length : 0;
    const length = before + [...(before ? text : text.replace(/^ +/, ""))].length; // of the utterance's text so far
    this.list.push({ text, utterance, length, start });
    if (this.list.length > KEPT) this.list.shift();
  }

  /** Follows a change to the document. A piece that it touches has no place any more. */
  follow({ rangeOffset, rangeLength, text }) {
    for (const piece of this.list) {
      if (rangeOffset + rangeLength <= piece.start) piece.start += text.length - rangeLength;
      else if (rangeOffset < piece.start + this.size(piece.text)) piece.start = NaN;
    }
  }

  size(text) {
    return (this.document.eol === vscode.EndOfLine.CRLF ? text.replaceAll("\n", "\r\n") : text).length;
  }

  /** The pieces that reach past the first `keep` characters of an utterance, each with the text that stays of it. */
  after(utterance, keep) {
    const past = (piece) => (piece.utterance === utterance && keep ? piece.length > keep : piece.utterance >= utterance);
    return this.list.filter(past).map((piece) => {
      const kept = piece.utterance === utterance && keep ? [...piece.text].slice(0, keep - piece.length).join("") : "";
      return { ...piece, kept };
    });
  }

  /** What to delete of such a piece, if it is as it was inserted. */
  range({ text, kept, start }) {
    if (Number.isNaN(start)) return undefined;
    const [from, cut, to] = ["", kept, text].map((part) => this.document.positionAt(start + this.size(part)));
    const intact = this.document.getText(new vscode.Range(from, to)).replaceAll("\r\n", "\n") === text;
    return intact ? new vscode.Range(cut, to) : undefined;
  }

  /** Forgets what `after` gave. */
  drop(taken) {
    this.list.length -= taken.length;
    const [{ kept, utterance, start }] = taken;
    if (kept) this.add(kept, utterance, start);
  }
}

module.exports = { Pieces };
