-- As much of a websocket client (RFC 6455) as the daemon needs: text, ping and close, over plain TCP. Neovim has none.
local TEXT, CLOSE, PING, PONG = 1, 8, 9, 10

--- A client's frame. Commands and pongs are all under 64 KiB.
local function frame(opcode, payload)
  local mask = assert(vim.uv.random(4))
  local masked = payload:gsub("()(.)", function(index, byte)
    return string.char(bit.bxor(byte:byte(), mask:byte((index - 1) % 4 + 1)))
  end)
  local size = #payload
  local length = size < 126 and string.char(0x80 + size) or string.char(0x80 + 126, math.floor(size / 256), size % 256)
  return string.char(0x80 + opcode) .. length .. mask .. masked
end

--- Returns the first frame's opcode and payload, and the bytes after it; nothing while it is incomplete.
local function first_frame(bytes)
  if #bytes < 2 then
    return
  end
  local length, header = bytes:byte(2) % 0x80, 2
  if length >= 126 then
    length, header = 0, length == 126 and 4 or 10
    for index = 3, math.min(header, #bytes) do
      length = length * 256 + bytes:byte(index)
    end
  end
  if #bytes >= header + length then
    return bytes:byte(1) % 0x10, bytes:sub(header + 1, header + length), bytes:sub(header + length + 1)
  end
end

--- Returns a function that sends text. The callbacks run on the main loop, and `on_close` runs once, whatever happens.
return function(url, on_message, on_close)
  local authority, path = url:match("^ws://([^/]+)(.*)$")
  local host, port = authority:match("^%[?(.-)%]?:(%d+)$")
  local tcp, pending, upgraded = assert(vim.uv.new_tcp()), "", false

  local function close()
    if not tcp:is_closing() then
      tcp:close()
      vim.schedule(on_close)
    end
  end

  local function read(_, bytes)
    if not bytes then
      return close()
    end
    pending = pending .. bytes
    if not upgraded then
      local status, rest = pending:match("^HTTP/1%.1 (%d+).-\r\n\r\n(.*)$")
      if status ~= "101" then
        return status and close()
      end
      pending, upgraded = rest, true
    end
    while true do
      local opcode, payload, rest = first_frame(pending)
      if not opcode then
        return
      end
      pending = rest
      if opcode == TEXT then
        vim.schedule_wrap(on_message)(payload)
      elseif opcode == PING then
        tcp:write(frame(PONG, payload))
      elseif opcode == CLOSE then
        return tcp:write(frame(CLOSE, payload), close)
      end
    end
  end

  tcp:connect(host, tonumber(port), function(failure)
    if failure then
      return close()
    end
    tcp:nodelay(true)
    tcp:write(table.concat({
      "GET " .. path .. " HTTP/1.1",
      "Host: " .. authority,
      "Connection: Upgrade",
      "Upgrade: websocket",
      "Sec-WebSocket-Version: 13",
      "Sec-WebSocket-Key: " .. vim.base64.encode(assert(vim.uv.random(16))),
      "\r\n",
    }, "\r\n"))
    tcp:read_start(read)
  end)

  return function(text)
    if not tcp:is_closing() then
      tcp:write(frame(TEXT, text))
    end
  end
end
