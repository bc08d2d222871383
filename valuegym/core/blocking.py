"""Runs a coroutine from blocking code, even where an event loop is already running, as in a notebook."""

import asyncio
import concurrent.futures
import functools
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from .open_files import raise_open_file_limit

T = TypeVar("T")
THREAD_NAME = "valuegym"


def block_on(coroutine: Coroutine[Any, Any, T]) -> T:
    loop = loop_in_thread(THREAD_NAME, os.getpid())
    if threading.current_thread().name == f"{THREAD_NAME}-{os.getpid()}":  # it would wait for itself
        coroutine.close()
        raise RuntimeError("Within a plug-in, call valuegym's functions as `await asyncio.to_thread(function, ...)`.")
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await coroutine
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(watched(), loop)
    try:
        while not future.done():  # in short waits: a signal that lands on another thread wakes no endless one
            concurrent.futures.wait([future], timeout=0.5)
    except BaseException:  # Ctrl-C: let it stop its servers and sandboxes first
        future.cancel()
        ended.wait()
        raise
    return future.result()


@functools.cache
def loop_in_thread(name: str, pid: int) -> asyncio.AbstractEventLoop:
    """One of each name for each process, since a fork does not copy the thread."""
    raise_open_file_limit()
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=f"{name}-{pid}", daemon=True).start()
    return loop
