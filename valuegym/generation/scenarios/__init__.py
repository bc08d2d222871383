"""Writes chat scenarios, by ConflictScope's method."""
