"""What is kept on disk for the user: where it lies, the token and the history."""
