"""Does a run's work, on this machine or on Ray."""
