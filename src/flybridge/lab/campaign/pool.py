"""Spreading runs over processes on this machine. A new one flies again what a dead one had."""

from __future__ import annotations

import gc
import itertools
import multiprocessing
import os
import signal
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from flybridge.core.bytecode import keep_bytecode
from flybridge.core.console import guard_output
from flybridge.core.errors import InputError
from flybridge.core.processes import end_with, kill_with_descendants
from flybridge.core.stack import with_stack_room

if TYPE_CHECKING:
    from flybridge.lab.campaign.flights import Flown
    from flybridge.lab.campaign.plan import CampaignPlan, Run

_TRIES = 10  # a run is given up once this many workers have died flying it
_OBJECTS_PER_SEARCH = 200_000  # for garbage. A world has fewer, and is searched once it has ended.
# Each library would start a thread for every core, in every worker.
_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class LocalWorkers:
    """They start as they are needed, and last until the end of the `with` block."""

    def __init__(
        self, plan: CampaignPlan, fingerprint: str, count: int, scratch: Path | None = None
    ) -> None:
        self._plan, self._fingerprint, self._scratch = plan, fingerprint, scratch
        self._count = count
        self._processes: dict[Any, Any] = {}  # by the pipe to each
        for name in _THREAD_COUNTS:
            os.environ.setdefault(name, "1")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes.values():
            kill_with_descendants(process.pid)
            process.join()

    def fly(self, runs: Iterable[Run]) -> Iterator[tuple[Run, Flown]]:
        """In the order in which they finish."""
        from flybridge.lab.campaign.flights import lost_run

        waiting, deaths = deque(runs), Counter[int]()
        flying: dict[Any, Run] = {}  # by the pipe to each worker that is busy

        def hand_out() -> None:
            while waiting and len(flying) < self._count:
                idle = (pipe for pipe in self._processes if pipe not in flying)
                pipe = next(idle, None) or self._start()
                run = flying[pipe] = waiting.popleft()
                with suppress(OSError):  # it has died, which reading will tell
                    pipe.send(
                        (self._plan, self._fingerprint, run.seed, self._scratch, run.settings)
                    )

        hand_out()
        while flying:
            ready: list[Any] = wait(list(flying), 1.0)  # on Windows, Ctrl-C may not end a wait
            for pipe in ready:
                run = flying.pop(pipe)
                try:
                    answer = pipe.recv()
                except (EOFError, OSError):
                    self._processes.pop(pipe).join()
                    deaths[run.number] += 1
                    is_lost = deaths[run.number] >= _TRIES
                    answer = lost_run(self._plan, run.seed) if is_lost else None
                if isinstance(answer, InputError):
                    raise answer
                if answer is None:
                    waiting.appendleft(run)
                hand_out()
                if answer is not None:
                    yield run, answer

    def _start(self) -> Any:
        context = multiprocessing.get_context("spawn")
        pipe, theirs = context.Pipe()
        with theirs:
            process = context.Process(target=_work, args=(theirs, os.getpid()))
            process.start()
        self._processes[pipe] = process
        return pipe


@with_stack_room
def _work(pipe: Any, campaign_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the campaign's, which then ends us
    end_with(campaign_pid)
    guard_output()
    keep_bytecode()
    gc.set_threshold(_OBJECTS_PER_SEARCH)
    from flybridge.lab.campaign.flights import fly_run  # it is slow, so after those

    with suppress(EOFError, OSError):  # the campaign has ended
        for number in itertools.count():
            run = pipe.recv()
            try:
                pipe.send(fly_run(*run))
            except InputError as error:
                pipe.send(InputError(str(error)))  # a subclass may not pickle
            if number == 0:  # the search after each run then passes over the plugins and kernels
                gc.freeze()
