"""The loop around the model: built-in loops, outside programs and the simulated user."""
