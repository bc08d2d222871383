"""From many scores to estimates. It writes no file."""
