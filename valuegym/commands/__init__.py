"""One module for each command: from its settings to its result."""
