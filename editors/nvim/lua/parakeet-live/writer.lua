-- Writes one dictation into the buffer in which it began, at that buffer's cursor.
local Pieces = require("parakeet-live.pieces")
local api = vim.api
local namespace = api.nvim_create_namespace("parakeet-live")

local CONTEXT = 1000 -- characters that the daemon gets from each side of the cursor

local Writer = {}
Writer.__index = Writer

function Writer.new()
  local self = setmetatable({ buffer = api.nvim_get_current_buf() }, Writer)
  self.pieces = Pieces.new(self.buffer)
  self:locate()
  return self
end

function Writer:begin_dictation()
  self.pieces:clear()
  self.version = nil -- of the buffer, after this dictation's latest change
end

--- Whether the cursor is between characters, as in Insert mode, and not on one.
local function between(window)
  return window == api.nvim_get_current_win() and api.nvim_get_mode().mode:find("^[iR]") ~= nil
end

--- Moves `row` and `column` to the cursor, and returns the window, if one shows the buffer.
function Writer:locate()
  local window = api.nvim_get_current_buf() == self.buffer and api.nvim_get_current_win()
    or vim.fn.win_findbuf(self.buffer)[1]
  if not window then
    return
  end
  local cursor = api.nvim_win_get_cursor(window)
  if self.version and not between(window) and vim.deep_equal(cursor, self.cursor) and self:untouched() then
    return window -- On an empty line or after a line break, a block cursor cannot show where the text ended.
  end
  self.row, self.column = cursor[1] - 1, cursor[2]
  if not between(window) then -- Like `a`, but never inside a word.
    self.column = math.max(0, vim.fn.matchend(self:line(), [[\k\+\|.]], self.column))
  end
  return window
end

function Writer:line()
  return api.nvim_buf_get_lines(self.buffer, self.row, self.row + 1, true)[1]
end

function Writer:untouched()
  return self.version == vim.b[self.buffer].changedtick
end

--- As code points, which also makes valid UTF-8 of any bytes.
local function characters(text)
  return vim.fn.str2list((text:gsub("%z", " ")))
end

--- The text before the cursor, and the text after it.
function Writer:around()
  self:locate()
  local line, reach = self:line(), 4 * CONTEXT -- in bytes
  local above = api.nvim_buf_get_lines(self.buffer, math.max(0, self.row - CONTEXT), self.row, false)
  local below = api.nvim_buf_get_lines(self.buffer, self.row + 1, self.row + 1 + CONTEXT, false)
  table.insert(above, line:sub(1, self.column))
  table.insert(below, 1, line:sub(self.column + 1))
  local before = characters(table.concat(above, "\n"):sub(-reach))
  local after = characters(table.concat(below, "\n"):sub(1, reach))
  before, after = vim.list_slice(before, math.max(1, #before - CONTEXT + 1)), vim.list_slice(after, 1, CONTEXT)
  return vim.fn.list2str(before), vim.fn.list2str(after)
end

function Writer:close_undo_step()
  api.nvim_buf_call(self.buffer, function()
    vim.go.undolevels = vim.go.undolevels -- :help undo-close-block
  end)
end

--- Puts the window's cursor where the next text goes.
function Writer:changed(window)
  self.version = vim.b[self.buffer].changedtick
  if window then
    local last_character = vim.fn.matchstr(self:line():sub(1, self.column), ".$")
    api.nvim_win_set_cursor(window, { self.row + 1, self.column - (between(window) and 0 or #last_character) })
    self.cursor = api.nvim_win_get_cursor(window)
  end
end

--- An undo step begins at an utterance's first whole word, so that a closing mark stays with its sentence.
function Writer:insert(text, utterance)
  local window = self:locate()
  local joins = self:untouched() and (utterance == self.step or not (text:find("^ .") or text:find("^\n")))
  if not joins then
    self:close_undo_step()
    self.step = utterance
  end
  local row, column, lines = self.row, self.column, vim.split(text, "\n")
  api.nvim_buf_call(self.buffer, function()
    if joins then
      vim.cmd.undojoin()
    end
    api.nvim_buf_set_text(self.buffer, row, column, row, column, lines)
  end)
  self.row, self.column = self.pieces:add(text, utterance, row, column)
  self:changed(window)
end

--- Returns false, and changes nothing, if the text is not as it was inserted.
function Writer:erase(utterance, keep)
  local window = self:locate()
  local place = api.nvim_buf_set_extmark(self.buffer, namespace, self.row, self.column, {})
  self:close_undo_step()
  local erased = self.pieces:erase(utterance, keep)
  self:close_undo_step()
  self.row, self.column = unpack(api.nvim_buf_get_extmark_by_id(self.buffer, namespace, place, {}))
  api.nvim_buf_del_extmark(self.buffer, namespace, place)
  if erased then
    self:changed(window)
  end
  return erased
end

function Writer:show_draft(draft)
  api.nvim_buf_clear_namespace(self.buffer, namespace, 0, -1)
  if draft ~= "" then
    self:locate()
    -- Set here because a change of colour scheme clears it. Comment has no colour without 'termguicolors'.
    api.nvim_set_hl(0, "ParakeetDraft", { fg = "Gray", ctermfg = 244, italic = true, default = true })
    api.nvim_buf_set_extmark(self.buffer, namespace, self.row, self.column, {
      virt_text = { { draft:gsub("\n", "⏎"), "ParakeetDraft" } },
      virt_text_pos = "inline",
    })
  end
end

function Writer:end_utterance()
  if api.nvim_buf_is_loaded(self.buffer) then
    self:show_draft("")
    if self:untouched() then
      self:close_undo_step()
    end
  end
end

return Writer
