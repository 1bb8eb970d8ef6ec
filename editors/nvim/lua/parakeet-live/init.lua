-- Finds the daemon, stays subscribed to it, and decides what to do with each of its events.
local Writer = require("parakeet-live.writer")
local websocket = require("parakeet-live.websocket")

local RETRY_MS = 1000
local owner = "nvim-" .. vim.fn.getpid()
local state, mine = "offline", false
local send, writer

local M = {}

local function warn(message)
  vim.notify("parakeet-live: " .. message, vim.log.levels.WARN)
end

local function running()
  return state ~= "idle" and state ~= "offline"
end

local function set_state(event)
  if mine and event.state == "offline" then
    warn("the daemon went away during dictation")
  end
  local was_running = running()
  state = event.state
  mine = running() and event.owner == owner
  if writer and running() and not was_running then
    writer:begin_dictation()
  end
  if writer and not mine then
    writer:end_utterance()
  end
  vim.cmd.redrawstatus({ bang = true })
end

local function write(event)
  assert(vim.api.nvim_buf_is_loaded(writer.buffer))
  if event.type == "partial" then
    for _, token in ipairs(event.tokens) do
      writer:insert(token.text, event.utterance)
    end
    writer:show_draft(event.draft)
  elseif not writer:erase(event.utterance, event.keep) then
    warn("the text has been edited, so it was not erased")
  end
end

local function handle(message)
  local event = vim.json.decode(message)
  if event.type == "state" then
    set_state(event.verbatim and { state = "idle" } or event) -- captions give way to a dictation
  elseif not writer then
    return
  elseif event.type == "error" or event.type == "warning" then
    if mine or not running() then
      warn(event.message)
    end
  elseif event.type == "final" and event.owner == owner then
    writer:end_utterance()
  elseif (event.type == "partial" or event.type == "erase") and event.owner == owner and not pcall(write, event) then
    writer:end_utterance()
    writer = nil
    send('{"type": "stop"}')
    warn("the buffer does not take text. `parakeet-live last` prints what you said")
  end
end

local function home()
  local usual = vim.env.XDG_STATE_HOME or vim.fn.has("mac") == 1 and "~/Library/Application Support" or "~/.local/state"
  return vim.fs.normalize(vim.env.PARAKEET_LIVE_HOME or usual .. "/parakeet-live", { expand_env = false })
end

--- Connects now, and again whenever the daemon comes back.
function M.connect()
  local function retry()
    if state ~= "offline" then
      set_state({ state = "offline" })
    end
    vim.defer_fn(M.connect, RETRY_MS)
  end
  local found = pcall(function()
    local daemon = vim.json.decode(table.concat(vim.fn.readfile(home() .. "/daemon.json")))
    -- A killed daemon leaves the file behind, and its port may be someone else's by now.
    assert(vim.uv.kill(daemon.pid, 0))
    send = websocket(daemon.url .. "/v1/events?token=" .. vim.uri_encode(daemon.token, "rfc2396"), handle, retry)
  end)
  if not found then
    retry()
  end
end

local function command(message)
  if state == "offline" then
    return warn("the daemon is not running. Start it with `parakeet-live service install`")
  end
  send(vim.json.encode(message))
end

function M.toggle()
  local before, after
  if state ~= "starting" and state ~= "listening" then
    if not vim.bo.modifiable then
      return warn("this buffer cannot be changed")
    end
    if not writer or writer.buffer ~= vim.api.nvim_get_current_buf() then
      writer = Writer.new()
    end
    before, after = writer:around()
  end
  command({ type = "toggle", owner = owner, before = before, after = after })
end

function M.cancel()
  command({ type = "cancel" })
end

function M.undo()
  command({ type = "undo" })
end

--- For a status line.
function M.status()
  return ("[mic %s%s]"):format(state, running() and not mine and " elsewhere" or "")
end

return M
