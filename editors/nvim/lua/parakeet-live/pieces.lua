-- Remembers where each token of a dictation stands in its buffer, so that the token can be erased.
local api = vim.api
local namespace = api.nvim_create_namespace("parakeet-live-pieces")

local KEPT = 2000 -- tokens that the daemon can take back

local Pieces = {}
Pieces.__index = Pieces

function Pieces.new(buffer)
  return setmetatable({ buffer = buffer }, Pieces)
end

function Pieces:clear()
  if api.nvim_buf_is_loaded(self.buffer) then
    api.nvim_buf_clear_namespace(self.buffer, namespace, 0, -1)
  end
  for index = #self, 1, -1 do
    self[index] = nil
  end
end

local function end_of(text, row, column)
  local lines = vim.split(text, "\n")
  return row + #lines - 1, (#lines > 1 and 0 or column) + #lines[#lines]
end

--- Notes text that begins at `row` and `column`, and returns where it ends.
function Pieces:add(text, utterance, row, column)
  local last = self[#self]
  local length = last and last.utterance == utterance and last.length or 0 -- of the utterance's text so far
  length = length + vim.fn.strchars(length == 0 and (text:gsub("^ +", "")) or text)
  local end_row, end_column = end_of(text, row, column)
  local extent = { end_row = end_row, end_col = end_column }
  local mark = api.nvim_buf_set_extmark(self.buffer, namespace, row, column, extent)
  table.insert(self, { text = text, utterance = utterance, length = length, mark = mark })
  if #self > KEPT then
    api.nvim_buf_del_extmark(self.buffer, namespace, table.remove(self, 1).mark)
  end
  return end_row, end_column
end

--- Its start and end, if it is as it was inserted.
function Pieces:find(piece)
  local place = api.nvim_buf_get_extmark_by_id(self.buffer, namespace, piece.mark, { details = true })
  local row, column, mark = unpack(place)
  local found, lines = pcall(function()
    return api.nvim_buf_get_text(self.buffer, row, column, mark.end_row, mark.end_col, {})
  end)
  if found and table.concat(lines, "\n") == piece.text then
    return row, column, mark.end_row, mark.end_col
  end
end

--- Deletes all after the first `keep` characters of an utterance, or else nothing. Returns which.
function Pieces:erase(utterance, keep)
  local taken, intact = {}, true
  while #self > 0 and self[#self].utterance >= utterance do
    local piece = self[#self]
    local is_cut = piece.utterance == utterance and keep > 0
    if is_cut and piece.length <= keep then
      break
    end
    piece.kept = is_cut and vim.fn.strcharpart(piece.text, 0, vim.fn.strchars(piece.text) - piece.length + keep) or ""
    intact = intact and self:find(piece) ~= nil
    table.insert(taken, table.remove(self))
  end
  for _, piece in ipairs(taken) do
    local row, column, end_row, end_column = self:find(piece)
    api.nvim_buf_del_extmark(self.buffer, namespace, piece.mark)
    if intact then
      local cut_row, cut_column = end_of(piece.kept, row, column)
      api.nvim_buf_set_text(self.buffer, cut_row, cut_column, end_row, end_column, {})
    end
    if row and piece.kept ~= "" then
      self:add(piece.kept, utterance, row, column)
    end
  end
  return intact
end

return Pieces
