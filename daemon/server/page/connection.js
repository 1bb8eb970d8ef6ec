// The socket to the daemon. It tells apart a daemon that is away, one that has frozen, and one that refuses the token.

const RETRY_MS = 1000;
const FROZEN_MS = 4000; // an open microphone gives a level every second

class Connection {
  #query;
  #listener;
  #socket;
  #listening = false;
  #watchdog;

  // The listener gets the daemon's events, and three more types: "closed", "frozen" and "refused".
  constructor(token, listener) {
    this.#query = `?token=${encodeURIComponent(token)}`;
    this.#listener = listener;
    this.#open();
  }

  send(command) {
    this.#socket.send(JSON.stringify(command));
    if (command.type === "start") this.#expect(true);
  }

  #open() {
    let opened = false;
    this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/captions${this.#query}`);
    this.#socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      opened = true;
      if (event.type === "state") this.#listening = event.state === "listening" && !event.paused;
      this.#expect(this.#listening);
      this.#listener(event);
    };
    this.#socket.onclose = async () => {
      this.#expect(false);
      if (opened) this.#listener({ type: "closed" });
      // A browser does not say why a websocket was refused, so this asks again over HTTP.
      const answer = await fetch(`/v1/status${this.#query}`).catch(() => null);
      if (answer?.status === 401) this.#listener({ type: "refused" });
      else setTimeout(() => this.#open(), RETRY_MS);
    };
  }

  #expect(expected) {
    clearTimeout(this.#watchdog);
    if (expected) this.#watchdog = setTimeout(() => this.#listener({ type: "frozen" }), FROZEN_MS);
  }
}
