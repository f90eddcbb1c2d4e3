"""Tag a text, cut it into commands and resolve their targets: for a home and for intents alike."""
