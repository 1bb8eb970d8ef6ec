"""What a terminal shows: live captions, plain lines and progress."""
