"""The `valuegym` command."""

import atexit
import gc

__all__ = ["main"]


def main() -> None:
    atexit.register(gc.freeze)  # or Python would search all that was loaded for garbage, just before it exits
    gc.set_threshold(50_000, 50)  # modules and suites are lasting objects, which the default scans again and again
    from .commands import run_command_line

    run_command_line()
