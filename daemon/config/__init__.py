"""The user's settings: their schema, the files that hold them, and their reloading."""
