"""Lists tonight's jobs."""

import tomllib
from pathlib import Path


def queued(folder=Path(__file__).parent / "queue"):
    jobs = {path.stem: tomllib.loads(path.read_text()) for path in sorted(folder.glob("*.toml"))}
    return {name: job for name, job in jobs.items() if job.get("enabled", True)}


if __name__ == "__main__":
    for name, job in queued().items():
        print(f"{name}: {job['does']}")
