"""Reads suites of cases. `loading` detects the format, and each format has a reader of its own."""
