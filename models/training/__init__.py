"""The maths of fine-tuning: trainable layers, losses and the optimiser. Nothing here reads audio or writes a file."""
