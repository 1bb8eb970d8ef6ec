"""Recognises whole recordings, a segment at a time."""
