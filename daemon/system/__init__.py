"""Programs, file changes and the event loop, as every other part uses them."""
