"""Judges, scores and rankings."""
