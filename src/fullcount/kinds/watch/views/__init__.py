"""Views of a watch run. Each has the name of the one that it stands in for."""
