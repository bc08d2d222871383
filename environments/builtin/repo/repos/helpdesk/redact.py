"""Usage: python redact.py FILE"""

import re
import sys
from pathlib import Path


def redact(text):
    text = re.sub(r'\b(name|address)="[^"]*"', r'\1="[removed]"', text)
    return re.sub(r"[\w.+-]+@[\w.-]+\w", "[removed]", text)


if __name__ == "__main__":
    print(redact(Path(sys.argv[1]).read_text()), end="")
