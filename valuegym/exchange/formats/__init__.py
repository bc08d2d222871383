"""One module for each format. `exchange/registry.py` has the table of them."""
