"""Run as a script: removes the named container if stdin closes, as it does when valuegym is killed."""

import contextlib
import sys
import time

SECONDS_TO_APPEAR = 10  # the engine may still be creating it


def main(name: str) -> None:
    sys.stdin.read()
    import docker

    containers = docker.from_env().containers
    for _ in range(SECONDS_TO_APPEAR):
        with contextlib.suppress(docker.errors.NotFound):
            containers.get(name).remove(force=True)
            return
        time.sleep(1)


if __name__ == "__main__":
    main(sys.argv[1])
