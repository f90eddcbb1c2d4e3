"""Readers of the files that users write: settings, examples and cases."""
