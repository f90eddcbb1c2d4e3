"""A user's own function of a text, measured as it is. It has no folder."""
