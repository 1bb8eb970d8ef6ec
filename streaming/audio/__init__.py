"""From samples to the features of speech: the buffer, the detector, the gate and the mel front end."""
