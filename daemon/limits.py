"""The daemon's stated limits. docs/protocol.md says what happens at each."""

MAX_MESSAGE_BYTES = 24 << 20  # OpenAI's Realtime API allows 15 MiB of audio in a message, which base64 makes 20
MAX_CURSOR_CHARACTERS = 1000  # on each side
MAX_COMMAND_CHARACTERS = 32_768  # room for those, though JSON may spell one with twelve
MAX_OPTIONS_CHARACTERS = 4 << 20
MAX_OWNER_CHARACTERS = 200
MAX_UPLOAD_BYTES = 1 << 30

MAX_SUBSCRIBERS = 200
MAX_STREAMS = 32
MAX_UPLOADS = 8
DESCRIPTORS = 1024  # enough for all of those, where macOS starts a process with 256; select() takes no more

MAX_UNSENT_EVENTS = 1000  # waiting for one subscriber, beyond what the network's buffers hold
MAX_UNREAD_EVENTS = 50_000  # waiting for the sender of a stream, who may send hours before reading anything
MAX_MICROPHONE_BACKLOG_S = 600
