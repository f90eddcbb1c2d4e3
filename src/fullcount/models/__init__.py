"""The outside world: models, encoders, downloads and the cache on disk."""
