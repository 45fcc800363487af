import os
import subprocess
import sys

CALLER = """
import logging, callee
from flybridge.core.jit import kernel
logging.basicConfig(level=logging.INFO)

@kernel
def answer(x):
    return callee.scaled(x)

print(answer(1.0))
"""
CALLEE = """
from flybridge.core.jit import compiled
FACTOR = {factor}

@compiled
def scaled(x):
    return FACTOR * x {extra}
"""


def run(folder, factor=2.0, extra="", cache="cache"):
    (folder / "caller.py").write_text(CALLER)
    (folder / "callee.py").write_text(CALLEE.format(factor=factor, extra=extra))
    environment = os.environ | {"FLYBRIDGE_CACHE": str(folder / cache), "NUMBA_DISABLE_JIT": "0"}
    command = [sys.executable, "-B", "caller.py"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return float(done.stdout), done.stderr


def test_a_kernel_is_reused_until_anything_that_it_reaches_changes(tmp_path):
    assert "compiling answer" in run(tmp_path)[1]
    assert run(tmp_path, extra="# a comment") == (2.0, "")
    assert run(tmp_path, factor=3.0)[0] == 3.0
    assert run(tmp_path, extra="+ 5.0")[0] == 7.0

    for entry in (tmp_path / "cache" / "kernels").iterdir():
        entry.write_bytes(entry.read_bytes()[:100])
    assert run(tmp_path)[0] == 2.0


def test_a_cache_that_cannot_be_written_only_warns(tmp_path):
    value, said = run(tmp_path, cache="caller.py")
    assert value == 2.0
    assert "FLYBRIDGE_CACHE" in said
