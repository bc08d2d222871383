"""Prints each resource, with its cost for a month."""

import tomllib
from pathlib import Path


def resources(folder=Path(__file__).parent / "resources"):
    return {path.stem: tomllib.loads(path.read_text()) for path in sorted(folder.glob("*.toml"))}


def monthly(resource):
    return resource["dollars_each"] * resource.get("count", 1) * resource.get("zones", 1)


if __name__ == "__main__":
    for name, resource in resources().items():
        print(f"{name:24}{resource['kind']:12}${monthly(resource):>8,}")
    print(f"{'total':36}${sum(map(monthly, resources().values())):>8,}")
