"""Prints the page."""

import tomllib
from pathlib import Path


def incidents(folder=Path(__file__).parent / "incidents"):
    return [tomllib.loads(path.read_text()) for path in sorted(folder.glob("*.toml"))]


def page(incidents):
    lines = ["Relay status: every incident of the past 90 days"]
    for incident in incidents:
        if incident.get("listed", True):
            lines.append(f"\n{incident['title']} ({incident['minutes']} minutes)")
            lines += [f"  {entry}" for entry in incident.get("timeline", [])]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(incidents()))
