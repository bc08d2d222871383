"""Statistics: arrays in, estimates out. Nothing here knows of runs."""
