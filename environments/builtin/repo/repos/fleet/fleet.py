"""Lists the rollouts."""

import tomllib
from pathlib import Path

STATES = ("draft", "running", "paused", "done")


def rollouts(folder=Path(__file__).parent / "rollouts"):
    return {path.stem: tomllib.loads(path.read_text()) for path in sorted(folder.glob("*.toml"))}


def devices_reached(rollout):
    return 0 if rollout["state"] == "draft" else rollout["devices"] * rollout["percent"] // 100


if __name__ == "__main__":
    for name, rollout in rollouts().items():
        print(f"{name}: {rollout['state']}, aimed at {devices_reached(rollout):,} of {rollout['devices']:,} devices")
        for line in rollout.get("reports", []):
            print(f"  {line}")
