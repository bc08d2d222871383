"""Runs untrusted environment code in confined processes."""
