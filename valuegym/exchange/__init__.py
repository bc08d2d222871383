"""Other programs' formats. To add one, see `registry.py`."""
