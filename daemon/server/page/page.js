// Joins the daemon's events and the buttons to the transcript.

const QUIET_MS = 6000; // before the overlay clears
const DOUBLE_PRESS_MS = 500;
const SHUTDOWN_MS = 2000; // a daemon that is shutting down ends the captions just before it closes the socket
const RESUME_MS = 120_000; // any later, and a microphone that opened by itself would be a surprise
const QUIET_DBFS = -60, LOUD_DBFS = -15;
const TEXT_SIZES = [0.4, 0.5, 0.65, 0.8, 1, 1.25, 1.6, 2, 2.5];
const STORED = "transcript-v1";

const STATES = {
  idle: "Microphone off",
  starting: "Opening the microphone…",
  listening: "Listening",
  paused: "The microphone is lent to a dictation",
  finishing: "Finishing…",
  frozen: "The daemon is not answering",
  closed: "Waiting for the daemon…",
  refused: "Not connected",
};
const HINTS = {
  idle: "Press Start captions, and what is said appears here. The sound stays on your own machine.",
  listening: "Words appear here as they are spoken.",
};
const ENDED_BY = {
  microphone_lost: (event) => event.state === "listening",
  microphone_silent: (event) => event.dbfs > -100,
  behind: (event) => event.lag_s < 1,
  link_lost: (event) => event.type === "partial",
};

const $ = (id) => document.getElementById(id);
const root = document.documentElement, query = new URLSearchParams(location.search);
const overlay = root.classList.toggle("overlay", query.has("overlay"));
const transcript = new Transcript($("log"), JSON.parse((!overlay && sessionStorage.getItem(STORED)) || "[]"));
const scrolling = overlay ? null : new Scrolling(document.querySelector("main"), $("log"), $("live"));
const notices = new Notices($("notice"));
const connection = new Connection(query.get("token") ?? "", handle);

let latest = { state: "closed" }; // the daemon's latest state
let ended = null; // the latest captions that this page did not stop, and when they ended
let interrupted = null; // the same, if they ended with the daemon
let stopping = false, pressedAt = -Infinity, quiet;

const running = () => latest.state === "starting" || latest.state === "listening";
const start = () => connection.send({ type: "start", source: $("source").value });

function handle(event) {
  notices.follow(event);
  if (event.type === "partial") {
    if (overlay) wakeOverlay();
    transcript.partial(event);
  } else if (event.type === "final") {
    transcript.final(event);
    $("finished").replaceChildren(event.speaker && event.text ? `${event.speaker}: ${event.text}` : event.text);
  } else if (event.type === "erase") {
    transcript.erase(event);
  } else if (event.type === "level") {
    showLevel(event.dbfs);
  } else if (event.type === "warning" || event.type === "error") {
    const resolves = ENDED_BY[event.code];
    const endedBy = resolves && ((later) => resolves(later) || later.state === "idle" || later.type === "closed");
    notices.add(event.code, event.message, event.type === "error" ? (later) => later.state === "listening" : endedBy);
  } else if (event.type === "state") {
    enter(event);
    if (interrupted) resume();
  } else if (event.type === "closed") {
    enter({ state: "closed" });
    transcript.disconnect();
    if (ended && Date.now() - ended.at < SHUTDOWN_MS) interrupted = ended;
  } else if (event.type === "refused") {
    enter({ state: "refused" });
    const fault = query.get("token") ? "The token in this address is wrong, or has been replaced." : "This address has no token.";
    notices.add("refused", `${fault} Run “parakeet-live page${overlay ? " --overlay" : ""}” to get the right one.`, () => false);
  }
  showState(event.type === "frozen" ? "frozen" : latest.paused ? "paused" : latest.state);
}

function enter(state) {
  const active = running() || latest.state === "finishing";
  if (active) ended = stopping ? null : { at: Date.now(), owner: latest.owner };
  latest = state;
  if (state.state === "idle" || state.state === "closed") stopping = false;
  if (state.source) $("source").value = state.source;
}

// Captions with an owner are that program's to start again.
function resume() {
  const { at, owner } = interrupted;
  interrupted = ended = null;
  if (running()) return;
  if (owner || Date.now() - at > RESUME_MS) {
    notices.add("restart", "Captions ended when the daemon stopped. Press Start captions to go on.", (event) => event.state === "listening");
  } else {
    notices.add("restart", "The daemon was restarted, so some words may be missing. Captions are on again.");
    start();
  }
}

function showState(state) {
  const text = STATES[state] + (state === "listening" && latest.device ? `: ${latest.device}` : "");
  if ($("state").textContent === text) return;
  $("state").textContent = $("state").title = text;
  $("hint").textContent = HINTS[state] ?? "";
  $("toggle").textContent = running() ? "Stop captions" : "Start captions";
  $("toggle").disabled = !(running() || latest.state === "idle");
  $("source").disabled = latest.state !== "idle";
  root.classList.toggle("listening", state === "listening");
  root.classList.toggle("troubled", ["frozen", "closed", "refused"].includes(state));
  root.classList.toggle("refused", state === "refused");
  if (state !== "listening") showLevel(QUIET_DBFS);
}

function showLevel(dbfs) {
  const percent = Math.round(100 * Math.min(Math.max((dbfs - QUIET_DBFS) / (LOUD_DBFS - QUIET_DBFS), 0), 1));
  $("level").ariaValueNow = percent;
  $("level").style.setProperty("--level", `${percent}%`);
}

function wakeOverlay() {
  if (root.classList.contains("quiet")) transcript.clear();
  root.classList.remove("quiet");
  clearTimeout(quiet);
  quiet = setTimeout(() => root.classList.add("quiet"), QUIET_MS);
}

function changeTextSize(steps) {
  const now = TEXT_SIZES.indexOf(Number(localStorage.getItem("text-size") ?? 1));
  const size = TEXT_SIZES[now + steps] ?? TEXT_SIZES[now] ?? 1;
  localStorage.setItem("text-size", size);
  root.style.setProperty("--text-size", size);
}

function store() {
  if (!overlay) sessionStorage.setItem(STORED, JSON.stringify(transcript));
}

$("toggle").onclick = (event) => {
  if (event.detail > 1 || event.timeStamp - pressedAt < DOUBLE_PRESS_MS) return;
  pressedAt = event.timeStamp;
  stopping = running();
  if (stopping) return connection.send({ type: "stop" });
  notices.clear();
  start();
};
$("more").onclick = () => ($("more").ariaExpanded = $("more").ariaExpanded === "false");
$("smaller").onclick = () => changeTextSize(-1);
$("larger").onclick = () => changeTextSize(1);
$("copy").onclick = async () => {
  await navigator.clipboard.writeText(transcript.text(false)).then(
    () => ($("copy").textContent = "Copied"),
    () => notices.add("copy", "The browser refused the clipboard. Save still works."),
  );
  setTimeout(() => ($("copy").textContent = "Copy"), 1500);
};
$("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([transcript.text(true)], { type: "text/plain" }));
  const download = `captions ${new Date().toLocaleString("sv").replaceAll(":", ".")}.txt`; // that locale's dates sort
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};
$("clear").onclick = () => {
  if (!confirm("Clear the transcript?")) return;
  transcript.clear();
  scrolling.follow(true);
  store();
};
addEventListener("pagehide", store);
document.addEventListener("visibilitychange", store); // a hidden tab may be discarded with no further event
if (!overlay) changeTextSize(0);
