"""Until its last importer has moved."""
