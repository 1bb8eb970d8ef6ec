"""From tokens to credible words, for live audio and for files alike."""
