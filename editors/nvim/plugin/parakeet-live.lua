if vim.g.loaded_parakeet_live then
  return
end
vim.g.loaded_parakeet_live = true
if vim.fn.has("nvim-0.10") == 0 then
  return vim.notify("parakeet-live needs Neovim 0.10 or later", vim.log.levels.WARN)
end

local dictation = require("parakeet-live")

vim.api.nvim_create_user_command("ParakeetToggle", dictation.toggle, { desc = "Start or stop dictation" })
vim.api.nvim_create_user_command("ParakeetCancel", dictation.cancel, { desc = "Stop dictation and drop the draft" })
vim.api.nvim_create_user_command("ParakeetUndo", dictation.undo, { desc = "Take back the last dictated phrase" })
vim.keymap.set({ "n", "i" }, "<Plug>(parakeet-toggle)", dictation.toggle)
vim.keymap.set({ "n", "i" }, "<Plug>(parakeet-undo)", dictation.undo)

-- A key or a status line that the user has set up is left alone.
for _, mode in ipairs({ "n", "i" }) do
  if vim.fn.hasmapto("<Plug>(parakeet-toggle)", mode) == 0 and vim.fn.maparg("<F9>", mode) == "" then
    vim.keymap.set(mode, "<F9>", "<Plug>(parakeet-toggle)", { desc = "Start or stop dictation" })
  end
end
if vim.go.statusline == vim.api.nvim_get_option_info2("statusline", {}).default then
  local usual = vim.go.statusline ~= "" and vim.go.statusline or "%<%f %h%w%m%r%=%-14.(%l,%c%V%) %P"
  vim.go.statusline = "%(%{v:lua.require'parakeet-live'.status()} %)" .. usual
end

dictation.connect()
