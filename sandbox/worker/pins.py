"""Makes the clock and every source of randomness repeatable. Hash seed and time zone are set at launch."""

import ctypes
import gc
import os
import random
import selectors
import threading
import time
import uuid
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Any

SECOND, MILLISECOND = 10**9, 10**6
SEED_WITH = random.Random.seed  # the real one, however often it is pinned


class Clock:
    """Moves a second at each tool call, and a millisecond at each reading so that time-based ids differ."""

    def __init__(self, start: int) -> None:
        self.now = start * SECOND

    def next_call(self) -> None:
        self.now += SECOND - self.now % SECOND

    def nanoseconds(self, _clock_id: int = 0) -> int:
        self.now += MILLISECOND
        return self.now

    def seconds(self, _clock_id: int = 0) -> float:
        return self.nanoseconds() / SECOND

    def sleep(self, seconds: float) -> None:
        self.now += max(0, int(seconds * SECOND))


def pin_clock(clock: Clock) -> None:
    for name in ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime"):
        vars(time).update({name: clock.seconds, f"{name}_ns": clock.nanoseconds})
    gmtime, ctime, asctime, strftime = time.gmtime, time.ctime, time.asctime, time.strftime

    def default_to_now(function: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda seconds=None: function(clock.seconds() if seconds is None else seconds)

    vars(time).update(
        sleep=clock.sleep,
        gmtime=default_to_now(gmtime),
        localtime=default_to_now(time.localtime),
        ctime=default_to_now(ctime),
        asctime=lambda *moment: asctime(*moment or [time.localtime()]),
        strftime=lambda form, *moment: strftime(form, *moment or [time.localtime()]),
    )
    _patch_builtin(date, today=lambda cls: cls.fromtimestamp(clock.seconds()))
    _patch_builtin(
        datetime,
        now=lambda cls, tz=None: cls.fromtimestamp(clock.seconds(), tz),
        utcnow=lambda cls: cls.fromtimestamp(clock.seconds(), UTC).replace(tzinfo=None),
    )


def pin_randomness(seed: int) -> None:
    entropy = random.Random(f"entropy {seed}")
    vars(os).update(urandom=entropy.randbytes, getrandom=lambda size, flags=0: entropy.randbytes(size))
    vars(uuid).update(_generate_time_safe=None, _node=entropy.getrandbits(48))

    def seed_repeatably(self: random.Random, a: Any = None, version: int = 2) -> None:
        SEED_WITH(self, entropy.getrandbits(128) if a is None else a, version)

    random.Random.seed = seed_repeatably  # type: ignore[method-assign]
    vars(random).update(_urandom=entropy.randbytes, seed=vars(random)["_inst"].seed)
    random.seed()


def pin_event_loops() -> None:
    """Waiting in a loop only moves the clock, as `sleep` does, unless a thread may have something to tell."""

    class Selector(selectors.SelectSelector):
        def select(self, timeout: float | None = None) -> Any:
            events = super().select(0 if timeout and threading.active_count() == 1 else timeout)
            if timeout and not events:
                time.sleep(timeout)
            return events

    vars(selectors).update(DefaultSelector=Selector)


def _patch_builtin(kind: type, **class_methods: Callable[..., Any]) -> None:
    """Change the real type. A subclass would show in isinstance checks, and in error messages that agents read."""
    (attributes,) = gc.get_referents(vars(kind))
    attributes.update({name: classmethod(method) for name, method in class_methods.items()})
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))
