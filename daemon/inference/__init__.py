"""Shares one model, here or on another machine, among the microphone, streams and uploads."""
