"""Evaluate a watch feature by replaying a scenario on the audio clock."""
