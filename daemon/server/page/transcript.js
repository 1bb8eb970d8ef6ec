// The transcript, a paragraph to an utterance. Words only ever reach the page as text nodes, so markup stays text.

const LEADING_MARKS = /^[.,;:!?…)\]”»]+(?=\s|$)|^[。、！？]+/; // they close the line before

function addSpan(parent, className = "") {
  return Object.assign(parent.appendChild(document.createElement("span")), { className });
}

// Changes only what differs, so that a selection in the rest survives.
function rewrite(node, text) {
  let same = 0;
  while (same < text.length && node.data[same] === text[same]) same++;
  if (node.data !== text) node.replaceData(same, node.length - same, text.slice(same));
}

class Line {
  // `before` is the line that takes this one's leading marks.
  constructor(log, before, { utterance, speaker, time = Date.now() }) {
    Object.assign(this, { utterance, speaker, time, text: "" });
    this.paragraph = Object.assign(log.appendChild(document.createElement("p")), { dir: "auto" });
    const body = addSpan(this.paragraph);
    if (speaker) addSpan(body, "speaker").textContent = `${speaker}: `;
    this.committed = addSpan(body, "committed");
    this.words = this.committed.appendChild(new Text());
    this.draft = addSpan(body, "draft").appendChild(new Text());
    this.marks = new Text();
    before?.committed.append(this.marks);
  }

  show(text, draft = "") {
    this.text = text;
    const marks = text.match(LEADING_MARKS)?.[0] ?? "", words = text.slice(marks.length).trimStart();
    rewrite(this.marks, marks);
    rewrite(this.words, words);
    rewrite(this.draft, words ? draft : draft.replace(LEADING_MARKS, "").trimStart());
    this.paragraph.hidden = !words && !this.draft.data;
  }

  remove() {
    this.marks.remove();
    this.paragraph.remove();
  }
}

class Transcript {
  #log;
  #lines = [];
  #open = new Map(); // by utterance: in a call, each side may have one
  #cut = []; // lines that were open when the connection ended
  #firstOfConnection = 0; // a new daemon numbers its utterances afresh

  constructor(log, stored = []) {
    this.#log = log;
    for (const fields of stored) {
      const line = this.#add(fields);
      line.show(fields.text);
      if (fields.unfinished) this.#cut.push(line);
    }
    this.#firstOfConnection = this.#lines.length;
  }

  partial(event) {
    const added = event.tokens.map((token) => token.text).join("");
    const line = this.#open.get(event.utterance) ?? this.#resume(event, added) ?? this.#add(event);
    this.#open.set(event.utterance, line);
    line.show(event.replay ? added : line.text + added, event.draft);
  }

  final(event) {
    const line = this.#open.get(event.utterance) ?? this.#add(event);
    this.#open.delete(event.utterance);
    line.show(event.text);
  }

  // `keep` is in code points.
  erase({ utterance, keep }) {
    for (const line of this.#lines.slice(this.#firstOfConnection)) {
      if (line.utterance >= utterance) line.show(line.utterance > utterance ? "" : [...line.text].slice(0, keep).join(""));
    }
  }

  // Committed words stay, and drafts go.
  disconnect() {
    for (const line of this.#open.values()) line.show(line.text);
    this.#cut.push(...this.#open.values());
    this.#open.clear();
    this.#firstOfConnection = this.#lines.length;
  }

  // What is still being said stays.
  clear() {
    const open = [...this.#open.values()];
    for (const line of this.#lines) if (!open.includes(line)) line.remove();
    [this.#lines, this.#cut, this.#firstOfConnection] = [open, [], 0];
  }

  text(withTimes) {
    const clock = (line) => (withTimes ? `[${new Date(line.time).toTimeString().slice(0, 8)}] ` : "");
    const written = (line) => `${clock(line)}${line.speaker ? `${line.speaker}: ` : ""}${line.committed.textContent}\n`;
    return this.#lines.filter((line) => line.words.data).map(written).join("");
  }

  toJSON() {
    const unfinished = new Set([...this.#open.values(), ...this.#cut]);
    return this.#lines.filter((line) => line.text).map((line) => {
      const { utterance, speaker, time, text } = line;
      return { utterance, speaker, time, text, unfinished: unfinished.has(line) };
    });
  }

  #add(fields) {
    const before = this.#lines.findLast((line) => line.words.data && line.speaker === fields.speaker);
    this.#lines.push(new Line(this.#log, before, fields));
    return this.#lines.at(-1);
  }

  // The daemon sends an open utterance again from its start, and it goes on in its own line.
  #resume({ utterance, replay }, text) {
    const index = this.#cut.findIndex((line) => replay && line.utterance === utterance && text.startsWith(line.text));
    return index < 0 ? undefined : this.#cut.splice(index, 1)[0];
  }
}
