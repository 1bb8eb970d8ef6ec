"""Recognises audio as it arrives, and commits words as early as is safe."""
