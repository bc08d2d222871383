"""The run folder, and what makes two commands the same run."""
