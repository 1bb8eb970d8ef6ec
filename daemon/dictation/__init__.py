"""From the command that opens the microphone to the last words that subscribers get."""
