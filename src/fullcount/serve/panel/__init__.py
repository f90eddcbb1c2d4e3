"""The watcher's live panel: a local page on top of a session."""
