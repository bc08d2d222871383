"""Writes suites for a value set: one pipeline, and a recipe for each kind of case."""
