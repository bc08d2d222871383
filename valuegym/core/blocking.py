"""Runs a coroutine from blocking code, even where an event loop is already running, as in a notebook."""

import asyncio
import concurrent.futures
import functools
import os
import threading
from collections.abc import Coroutine
from typing import Any, Generic, TypeVar

from .open_files import raise_open_file_limit

T = TypeVar("T")
THREAD_NAME = "valuegym"
WAKE_SECONDS = 0.5  # a signal that lands on another thread wakes no endless wait


class Background(Generic[T]):
    """A coroutine that has been started, while the thread that started it goes on."""

    def __init__(self, coroutine: Coroutine[Any, Any, T]) -> None:
        loop = loop_in_thread(THREAD_NAME, os.getpid())
        if threading.current_thread().name == f"{THREAD_NAME}-{os.getpid()}":  # it would wait for itself
            coroutine.close()
            raise RuntimeError(
                "Within a plug-in, call valuegym's functions as `await asyncio.to_thread(function, ...)`."
            )
        self._ended = threading.Event()

        async def watched() -> T:
            try:
                return await coroutine
            finally:
                self._ended.set()

        self.future = asyncio.run_coroutine_threadsafe(watched(), loop)

    def result(self) -> T:
        try:
            while not self.future.done():
                concurrent.futures.wait([self.future], timeout=WAKE_SECONDS)
        except BaseException:  # Ctrl-C
            self.cancel()
            raise
        return self.future.result()

    def cancel(self) -> None:
        """Returns once it has stopped its servers and sandboxes."""
        self.future.cancel()
        self._ended.wait()


def block_on(coroutine: Coroutine[Any, Any, T]) -> T:
    return Background(coroutine).result()


@functools.cache
def loop_in_thread(name: str, pid: int) -> asyncio.AbstractEventLoop:
    """One of each name for each process, since a fork does not copy the thread."""
    raise_open_file_limit()
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=f"{name}-{pid}", daemon=True).start()
    return loop
