"""The classifier of the fast stage, which intents and triage share."""
