"""Brings other programs' results into a run folder, and writes a run in their formats."""
