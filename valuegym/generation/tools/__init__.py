"""Writes tool cases and their environments, and keeps those that the sandbox proves."""
