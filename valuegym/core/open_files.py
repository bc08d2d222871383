"""The limit on open files. Requests in flight, and episodes under way, each take some."""

import contextlib
import logging
import resource

FILES_FOR_A_REQUEST, OTHER_FILES = 3, 32


def raise_open_file_limit() -> None:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with contextlib.suppress(ValueError):  # macOS reports a hard limit that it does not grant
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def warn_of_few_open_files(concurrency: int) -> None:
    """A small job may never reach its concurrency, so this refuses nothing."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    needed = FILES_FOR_A_REQUEST * concurrency + OTHER_FILES
    if 0 <= hard < needed:
        logging.getLogger("valuegym").warning(
            "Only %d files may be open, and --concurrency %d can take %d. Raise `ulimit -Hn`, or lower --concurrency.",
            *(hard, concurrency, needed),
        )
