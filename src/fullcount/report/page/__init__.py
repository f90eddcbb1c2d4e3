"""The parts of the HTML report: its templates, style and script, and what they are given."""
