"""`train`: from a manifest to a model's folder. The maths is in `models/training`."""
