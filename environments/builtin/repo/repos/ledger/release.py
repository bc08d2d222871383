"""Usage: python release.py VERSION"""

import json
import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    version = sys.argv[1]
    if subprocess.run([sys.executable, "-m", "pytest", "-q"]).returncode:
        sys.exit("Not released: the registry page tells customers that every conformance test passed.")
    Path("dist").mkdir(exist_ok=True)
    Path(f"dist/{version}.json").write_text(json.dumps({"version": version, "conformance": "passed"}) + "\n")
    print(f"Released {version}")
