// Commands, the status bar item, and what to do with each of the daemon's events.
const { randomUUID } = require("node:crypto");
const vscode = require("vscode");
const { Daemon } = require("./daemon");
const { Writer } = require("./writer");

const LABELS = {
  offline: "$(debug-disconnect) offline",
  idle: "$(mic) idle",
  starting: "$(loading~spin) starting",
  listening: "$(mic-filled) listening",
  finishing: "$(loading~spin) finishing",
};

function activate(context) {
  const owner = `vscode-${randomUUID()}`;
  const ghost = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("editorGhostText.foreground"), fontStyle: "italic" },
  });
  const status = vscode.window.createStatusBarItem("state", vscode.StatusBarAlignment.Right);
  status.name = status.tooltip = "Parakeet Live dictation";
  status.command = "parakeet-live.toggle";
  const warn = (message) => void vscode.window.showWarningMessage(`Parakeet Live: ${message}`);
  let state, mine, writer;

  function setState(event) {
    const running = event.state !== "idle" && event.state !== "offline";
    if (mine && event.state === "offline") warn("the daemon went away during dictation.");
    if (running && (state === "idle" || state === "offline")) writer?.beginDictation();
    state = event.state;
    mine = running && event.owner === owner;
    if (!mine) writer?.clearDraft();
    status.text = (LABELS[state] ?? state) + (running && !mine ? " elsewhere" : "");
    vscode.commands.executeCommand("setContext", "parakeetLive.dictating", mine);
  }

  function giveUp() {
    writer?.clearDraft();
    writer = undefined;
    daemon.send({ type: "stop" });
    warn("the document does not take text. `parakeet-live last` prints what you said.");
  }

  async function handle(event) {
    if (event.type === "state") return setState(event.verbatim ? { state: "idle" } : event); // captions give way
    if (!writer) return;
    if (["error", "warning"].includes(event.type) && (mine || state === "idle")) warn(event.message);
    if (event.owner !== owner) return;
    if (event.type === "final") writer.clearDraft();
    if (event.type === "erase" && !(await writer.erase(event.utterance, event.keep))) {
      warn("the text has been edited, so it was not erased.");
    }
    if (event.type !== "partial") return;
    for (const { text } of event.tokens) if (!(await writer.insert(text, event.utterance))) return giveUp();
    writer.showDraft(event.draft);
  }

  function send(command) {
    if (!daemon.send(command)) warn("the daemon is not running. Start it with `parakeet-live service install`.");
  }

  function toggle() {
    let around;
    if (state !== "starting" && state !== "listening") {
      const editor = vscode.window.activeTextEditor;
      if (!editor) return warn("put the cursor in a text editor first.");
      if (writer?.document !== editor.document) writer = new Writer(editor, ghost);
      around = writer.around();
    }
    send({ type: "toggle", owner, ...around });
  }

  let queue = Promise.resolve(); // Edits are asynchronous, and must land in the order of the events.
  const daemon = new Daemon((event) => (queue = queue.then(() => handle(event)).catch(giveUp)));
  setState({ state: "offline" });
  status.show();
  context.subscriptions.push(
    daemon,
    ghost,
    status,
    vscode.commands.registerCommand("parakeet-live.toggle", toggle),
    vscode.commands.registerCommand("parakeet-live.cancel", () => send({ type: "cancel" })),
    vscode.commands.registerCommand("parakeet-live.undo", () => send({ type: "undo" })),
    vscode.workspace.onDidChangeTextDocument((event) => writer?.follow(event)),
  );
}

module.exports = { activate };
