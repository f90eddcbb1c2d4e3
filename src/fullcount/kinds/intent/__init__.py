"""The intent feature: from a text to an intent and its params."""
