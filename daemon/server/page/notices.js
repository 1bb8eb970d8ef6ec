// Warnings. The newest is shown, for as long as its cause lasts and for at least long enough to be read.

const READ_MS = 5000, PASSING_MS = 10000;

class Notices {
  #element;
  #notices = new Map(); // by code

  constructor(element) {
    this.#element = element;
    element.querySelector("button").onclick = () => this.clear();
  }

  // `endedBy` is given each later event. Without it, the notice passes by itself.
  add(code, text, endedBy) {
    const notice = { text: text[0].toUpperCase() + text.slice(1), endedBy, readAt: Date.now() + READ_MS };
    this.#notices.delete(code);
    this.#notices.set(code, notice);
    if (!endedBy) this.#remove(code, notice, PASSING_MS);
    this.#show();
  }

  follow(event) {
    for (const [code, notice] of this.#notices) {
      if (notice.endedBy?.(event)) {
        notice.endedBy = undefined;
        this.#remove(code, notice, notice.readAt - Date.now());
      }
    }
  }

  clear() {
    this.#notices.clear();
    this.#show();
  }

  #remove(code, notice, afterMs) {
    setTimeout(() => {
      if (this.#notices.get(code) === notice) this.#notices.delete(code);
      this.#show();
    }, afterMs);
  }

  #show() {
    const text = [...this.#notices.values()].at(-1)?.text ?? "", alert = this.#element.querySelector("[role=alert]");
    this.#element.hidden = !text;
    if (alert.textContent !== text) alert.textContent = text;
  }
}
