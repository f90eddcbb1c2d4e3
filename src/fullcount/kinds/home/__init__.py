"""The home kind: commands for a Home Assistant house, with no examples to write."""
