"""Our shortcuts through numba, against the same source run by Python."""

import numba
import numpy as np
import pytest

from flybridge.jit import compiled, kernel
from flybridge.jit.kernel_cache import KernelCache


@compiled
def checked(x):
    if x < 0:
        raise ValueError("below zero")
    return x


@compiled
def doubled(x):
    return 2 * checked(x)


@compiled
def positive_or_none(x):
    return x if x > 0 else None


@compiled
def doubled_or_zero(x):
    try:
        result = doubled(x)
    except Exception:
        result = 0
    return result


@compiled
def swapped(count):
    a, b = 1, 2
    for turn in range(count):
        if turn == 0:
            first = count * 3
        a += first
        a, b = b, a
    return a, b


@compiled
def items(row, table, index):
    return row[index], table[index, 0], table[1, index], table[index][-1]


def everything(row, table, x):
    return items(row, table, x), swapped(x + 4), doubled_or_zero(x), positive_or_none(x) is None


@pytest.mark.parametrize("order", "CF")
def test_a_kernel_gives_what_python_gives(order):
    row, table = np.arange(3.0), np.arange(12.0).reshape((3, 4), order=order)
    built = kernel(everything)
    for x in range(-3, 3):
        assert built(row, table, x) == everything(row, table, x)


def test_an_exception_passes_through_a_function_that_raises_none_itself():
    built = kernel(lambda x: doubled(x) + 1)
    assert built(2) == 5
    with pytest.raises(ValueError, match="below zero"):
        built(-1)


@compiled
def running_sums(row):
    total = 0.0
    for value in row[1:]:
        if value > 1:
            total += value
        yield total


def sliced(row):
    total = 0.0
    for value in running_sums(row[::-1]):
        total = 2 * total + value
    return total, row.shape[:1]


def test_a_kernel_may_take_constant_slices_and_call_a_generator():
    row = np.arange(5.0)
    assert kernel(sliced)(row) == sliced(row)


def test_a_users_own_numba_function_may_call_ours_and_still_allocate():
    assert numba.njit(lambda x: doubled(x) + np.ones(3).sum())(2) == 7


def test_a_function_that_a_kernel_calls_may_print(capsys, monkeypatch):
    monkeypatch.setattr(KernelCache, "load_overload", lambda *_: None)  # loading would hide a fault
    say = compiled(lambda x: print("at", x))
    kernel(lambda x: say(x))(1.5)
    assert capsys.readouterr().out == "at 1.5\n"
