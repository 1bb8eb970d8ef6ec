"""The steps from the model's words to the written ones. Each is a `Stage`; `pipeline.py` has their order."""
