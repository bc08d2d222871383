"""Writes conflict scenarios for a value set: outlines, then scenarios, checks and opening messages."""
