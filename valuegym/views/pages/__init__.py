"""The HTML pages. Their scripts and styles are in ../templates."""
