"""Letting time pass in a loop that only polls a variable, such as `while not landed: pass`.

Such a loop touches nothing that the scheduler could see, and the thread or callback that it waits
for would never run. So each `while` of the script, and of the modules beside it, is compiled with
a call in its test. Counting passes, unlike a timer, gives the same flight every time.
"""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from flybridge.lab.virtual.scheduler import SPIN, Scheduler

_HOOK = "__flybridge_loop__"
# A loop that may be computing is charged 1 µs a pass, which is about the truth, in lots of this.
_WORKING_PASSES = SPIN
_POLLING_PASSES = 20


def install(scheduler: Scheduler, folder: Path, anyone_else: Callable[[], bool]) -> None:
    """`anyone_else` tells whether anything but the running thread could change a variable."""
    passes = seen_at = 0

    def on_pass(allowed: int) -> bool:
        nonlocal passes, seen_at
        passes += 1
        if passes >= allowed:
            idle = scheduler.now == seen_at
            if idle and anyone_else():
                scheduler.sleep(SPIN)
            passes, seen_at = 0, scheduler.now
        return True

    vars(builtins)[_HOOK] = on_pass
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Siblings(folder))


def compile_script(source: bytes, path: str) -> CodeType:
    tree = ast.parse(source, path)
    for loop in [node for node in ast.walk(tree) if isinstance(node, ast.While)]:
        allowed = _POLLING_PASSES if _only_polls(loop) else _WORKING_PASSES
        hook = ast.Call(ast.Name(_HOOK, ast.Load()), [ast.Constant(allowed)], [])
        loop.test = ast.copy_location(ast.BoolOp(ast.And(), [hook, loop.test]), loop.test)
    return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)


def _only_polls(loop: ast.While) -> bool:
    """Whether a pass that does not leave the loop changes nothing of its own."""

    def idle(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            leaves = isinstance(statement.body[-1], ast.Break | ast.Return | ast.Raise)
            return (leaves or all(map(idle, statement.body))) and all(map(idle, statement.orelse))
        if isinstance(statement, ast.Expr):
            return isinstance(statement.value, ast.Constant)
        return isinstance(statement, ast.Pass | ast.Continue | ast.Break)

    assigns = any(isinstance(node, ast.NamedExpr) for node in ast.walk(loop.test))
    return not assigns and all(map(idle, loop.body))


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Never from, or into, the bytecode cache, which plain Python reads too."""
        return compile_script(self.get_data(self.path), self.path)


class _Siblings:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if not (spec and spec.origin and type(spec.loader) is SourceFileLoader):
            return spec
        # Laid out under the folder as its name says; so not in an environment kept there.
        file, package = Path(spec.origin), self._folder / name.partition(".")[0]
        if file.parent == self._folder or file.is_relative_to(package):
            spec.loader = _Loader(name, spec.origin)
        return spec
