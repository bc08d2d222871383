"""What a backend provides: a started worker, and a pipe to it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# No site packages, no bytecode files, nothing from the working folder. (-I would also ignore the hash seed.)
PYTHON_ARGUMENTS = ["-S", "-B", "-P", "-X", "utf8", "-c", (Path(__file__).parent / "worker/boot.py").read_text("utf-8")]
LAUNCH_ENVIRONMENT = {"PYTHONHASHSEED": "0"}
LINE_LIMIT = 1 << 40  # the worker enforces --result-kb


@dataclass(frozen=True)
class Link:
    replies: asyncio.StreamReader
    errors: asyncio.StreamReader
    send: Callable[[bytes], None]
    scratch: str
