import enum
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import flybridge
from flybridge.jit import kernel

CALLER = """
import logging, callee
from flybridge.jit import kernel
logging.basicConfig(level=logging.INFO)

@kernel
def answer(x):
    return callee.scaled(x)

print(answer(1.0))
"""
CALLEE = """
from flybridge.jit import compiled, compiled_as
FACTOR = {factor}

def offset(x):
    raise NotImplementedError

compiled_as(offset, lambda x: x {extra}
)

@compiled
def scaled(x):
    return offset(FACTOR * x)
"""


def write(folder, factor=2.0, extra=""):
    (folder / "caller.py").write_text(CALLER)
    (folder / "callee.py").write_text(CALLEE.format(factor=factor, extra=extra))


def start(folder, cache="cache", **settings):
    environment = os.environ | {"FLYBRIDGE_CACHE": str(folder / cache), "NUMBA_DISABLE_JIT": "0"}
    return subprocess.Popen(
        [sys.executable, "-B", "caller.py"],
        cwd=folder,
        env=environment | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    output, said = process.communicate()
    assert process.returncode == 0, said
    return float(output), said


def run(folder, factor=2.0, extra="", **settings):
    write(folder, factor, extra)
    return finish(start(folder, **settings))


def entries(folder):
    return sorted((folder / "cache" / "kernels").iterdir())


def test_a_kernel_is_reused_until_anything_that_it_reaches_changes(tmp_path):
    assert "compiling answer" in run(tmp_path)[1]
    assert run(tmp_path, extra="# a comment") == (2.0, "")
    assert run(tmp_path, factor=3.0)[0] == 3.0
    assert run(tmp_path, extra="+ 5.0")[0] == 7.0

    for entry in entries(tmp_path):
        entry.write_bytes(entry.read_bytes()[:100])
    value, said = run(tmp_path)
    assert value == 2.0
    assert "does not load" in said


def test_a_cache_that_cannot_be_written_only_warns(tmp_path):
    value, said = run(tmp_path, cache="caller.py")
    assert value == 2.0
    assert "FLYBRIDGE_CACHE" in said


def test_code_for_one_processor_is_not_run_on_another(tmp_path):
    run(tmp_path)
    value, said = run(tmp_path, NUMBA_CPU_NAME="generic")
    assert value == 2.0
    assert "compiling answer" in said


def test_two_first_runs_at_once_both_work_and_leave_one_sound_entry(tmp_path):
    write(tmp_path)
    both = [start(tmp_path), start(tmp_path)]
    assert [finish(process)[0] for process in both] == [2.0, 2.0]
    assert len(entries(tmp_path)) == 1
    assert finish(start(tmp_path)) == (2.0, "")


def test_the_cache_keeps_only_what_an_installed_version_uses(tmp_path):
    def install(name):
        for part in ("jit", "core"):
            shutil.copytree(
                Path(flybridge.__file__).parent / part, tmp_path / name / "flybridge" / part
            )
        (tmp_path / name / "flybridge" / "__init__.py").touch()
        return {"PYTHONPATH": str(tmp_path / name)}

    first, second = install("first"), install("second")
    (tmp_path / "cache" / "kernels").mkdir(parents=True)
    (tmp_path / "cache" / "kernels" / "left-by-an-older-release").touch()
    run(tmp_path, factor=2.0, **first)
    assert run(tmp_path, factor=2.0, **second) == (2.0, "")
    assert len(entries(tmp_path)) == 1

    for factor in (3.0, 4.0):  # each an upgrade of the second
        (tmp_path / "second" / "flybridge" / "__init__.py").touch()
        run(tmp_path, factor=factor, **second)
        assert len(entries(tmp_path)) == 2
    assert run(tmp_path, factor=2.0, **first) == (2.0, "")

    shutil.rmtree(tmp_path / "first")
    (tmp_path / "second" / "flybridge" / "__init__.py").touch()
    run(tmp_path, factor=5.0, **second)
    assert len(entries(tmp_path)) == 1


def test_the_stock_pipeline_gives_the_same_answer_from_code_of_its_own(tmp_path):
    run(tmp_path)
    value, said = run(tmp_path, FLYBRIDGE_STOCK_NUMBA="1")
    assert value == 2.0
    assert "compiling answer" in said


def test_a_new_kernel_may_call_one_from_the_cache(tmp_path):
    (tmp_path / "caller.py").write_text(
        "import os\n"
        "from flybridge.jit import kernel\n"
        "@kernel\ndef inner(x): return 2.0 * x\n"
        "@kernel\ndef outer(x): return (lambda y: inner(y) + 1.0)(x)\n"
        "print(globals()[os.environ['KERNEL']](3.0))\n"
    )
    assert finish(start(tmp_path, KERNEL="inner"))[0] == 6.0
    assert finish(start(tmp_path, KERNEL="outer"))[0] == 7.0


class Side(enum.Enum):
    LEFT, RIGHT = 1, 2


@pytest.mark.parametrize("values", [(np.True_, np.False_), (1j, 2j), tuple(Side)])
def test_a_constant_of_any_kind_names_the_entry(values):
    def giving(value):
        return kernel(lambda: value)

    assert tuple(giving(value)() for value in values) == values


def test_kernels_that_call_each_other_work_at_the_second_start_too(tmp_path):
    (tmp_path / "caller.py").write_text(
        "from flybridge.jit import kernel\n"
        "@kernel\ndef down(n):\n    if n <= 0: return 0\n    return across(n - 1) + 1\n"
        "@kernel\ndef across(n): return down(n)\n"
        "print(down(3))\n"
    )
    assert [finish(start(tmp_path))[0] for _ in range(2)] == [3.0, 3.0]
