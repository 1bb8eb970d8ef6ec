// Keeps the newest words in view until the reader scrolls back, and then holds still until they return to the end.

const SCROLL_MS = 800; // a smooth scroll aims at where the end was when it began
const NEAR_PX = 24;

class Scrolling {
  #view;
  #content;
  #button;
  #following = true;
  #pressed = false; // the text must not move under a selection that is being made
  #top = 0;
  #recentEnd = 0;

  constructor(view, content, button) {
    [this.#view, this.#content, this.#button] = [view, content, button];
    view.addEventListener("scroll", () => this.#noticeMove());
    view.addEventListener("pointerdown", (event) => (this.#pressed = event.button === 0));
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (this.#pressed = false));
    button.onclick = () => this.follow(true);
    const observer = new ResizeObserver(() => this.#settle());
    observer.observe(view);
    observer.observe(content);
    this.follow(true);
  }

  follow(following) {
    this.#following = this.#button.hidden = following;
    this.#view.classList.toggle("following", following);
    // A draft that is dropped would otherwise pull the text down under the reader.
    this.#content.style.minHeight = following ? "" : `${this.#top + this.#view.clientHeight}px`;
    this.#settle();
  }

  get #end() {
    return this.#view.scrollHeight - this.#view.clientHeight;
  }

  #noticeMove() {
    const top = this.#view.scrollTop, moved = top - this.#top;
    this.#top = top;
    if (moved < 0 && top < this.#end - 2) this.follow(false);
    else if (moved > 0 && !this.#following) this.follow(top >= Math.min(this.#end, this.#recentEnd) - NEAR_PX);
  }

  #settle() {
    const end = this.#end;
    if (this.#following) this.#recentEnd = end;
    setTimeout(() => (this.#recentEnd = end), SCROLL_MS);
    if (this.#following && !this.#pressed) {
      this.#view.scrollTop = end;
      this.#top = this.#view.scrollTop;
    }
  }
}
