"""Load a feature and drive it against a model."""
