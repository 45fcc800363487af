"""Every clock that a script can read, and `sleep`, on the scheduler's time."""

from __future__ import annotations

import copyreg
import datetime
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

from flybridge.lab.virtual.scheduler import READ, SECOND, Scheduler, microseconds

# A monotonic clock's origin is arbitrary. Scripts use 0 for "long ago", so it is not 0.
_UPTIME = 1000 * SECOND


def install(scheduler: Scheduler, epoch: int) -> None:
    """`epoch` is the real time of the start in whole seconds, so that intervals round alike."""
    real = dict(vars(time))

    def read() -> int:
        scheduler.look("clock", READ)
        return scheduler.now

    def sleep(seconds: float) -> None:
        if not seconds >= 0:
            raise ValueError("sleep length must be non-negative")
        scheduler.progress += 1
        if (duration := microseconds(seconds)) < READ:
            scheduler.look("sleep", READ)
        elif not scheduler.sleep(duration):
            real["sleep"](seconds)

    def now() -> float:
        return epoch + read() / SECOND

    def at_now(name: str) -> Callable[..., Any]:
        return lambda seconds=None: real[name](now() if seconds is None else seconds)

    def monotonic() -> float:
        return (_UPTIME + read()) / SECOND

    def monotonic_ns() -> int:
        return (_UPTIME + read()) * 1000

    def clock_gettime(clock: int) -> float:
        return now() if clock == real.get("CLOCK_REALTIME") else monotonic()

    virtual: dict[str, Callable[..., Any]] = {
        "sleep": sleep,
        "time": now,
        "time_ns": lambda: (epoch * SECOND + read()) * 1000,
        "monotonic": monotonic,
        "monotonic_ns": monotonic_ns,
        "perf_counter": monotonic,
        "perf_counter_ns": monotonic_ns,
        "process_time": monotonic,  # a busy loop, timed by it, takes the wall's time in the game
        "process_time_ns": monotonic_ns,
        "clock_gettime": clock_gettime,
        "clock_gettime_ns": lambda clock: round(clock_gettime(clock) * 1e9),
        "asctime": lambda when=None: real["asctime"](when or real["localtime"](now())),
        "strftime": lambda form, when=None: real["strftime"](
            form, when or real["localtime"](now())
        ),
        **{name: at_now(name) for name in ("localtime", "gmtime", "ctime")},
    }
    replacements = {
        id(real[name]): _Unbound(each) for name, each in virtual.items() if name in real
    }
    replacements[id(datetime.datetime)] = _virtual_datetime(now)
    _replace_everywhere(replacements)


class _Unbound:
    """Like the built-in that it replaces, it does not become a method when a class stores it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)


def _virtual_datetime(now: Callable[[], float]) -> Any:
    real = datetime.datetime

    class Alike(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real) if cls is Virtual else super().__instancecheck__(value)

        def __subclasscheck__(cls, other: type) -> bool:
            return issubclass(other, real) if cls is Virtual else super().__subclasscheck__(other)

    class Virtual(real, metaclass=Alike):  # type: ignore[valid-type,misc]
        __slots__ = ()

        @classmethod
        def now(cls, tz: datetime.tzinfo | None = None) -> Any:
            return cls.fromtimestamp(now(), tz)

        @classmethod
        def utcnow(cls) -> Any:
            return cls.now(datetime.UTC).replace(tzinfo=None)

    def as_virtual(value: Any) -> Any:
        return Virtual, value.__reduce__()[1]

    Virtual.__name__ = Virtual.__qualname__ = Virtual.__module__ = "datetime"
    # Pickle finds a class by its name, which is now this one's.
    copyreg.pickle(real, as_virtual)
    return Virtual


def _replace_everywhere(replacements: dict[int, Any]) -> None:
    """In `time` itself, and in the modules that have already taken names from it."""
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        if package == "krpc" or (package in sys.stdlib_module_names and package != "_datetime"):
            names = vars(module) if isinstance(module, ModuleType) else {}
            names.update(
                {k: replacements[id(v)] for k, v in names.items() if id(v) in replacements}
            )
