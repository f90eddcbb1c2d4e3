"""Ticket triage: a preset of the structured kind."""
