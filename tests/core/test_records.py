from __future__ import annotations

import copy
import pickle

import numpy as np
import pytest

from flybridge.core.geometry import Vec3
from flybridge.jit import kernel
from flybridge.jit.records import Bundle, Floats, Record, Rows, overlay
from flybridge.maths import vec
from flybridge.wire.layout import fields_of


class Tank(Record):
    mass: float = 2.0
    open: bool
    position: Vec3


class Summary(Record):
    mass_kg: float
    moment: Vec3


class Cabin(Bundle):
    total: Tank


class Ship(Bundle):
    total: Tank
    tanks: Rows[Tank]
    cabin: Cabin
    frames: Floats


summary_at = overlay(Summary)


@kernel
def weigh(ship):
    for tank in ship.tanks:
        tank.open = True
        ship.total.mass += tank.mass
        ship.total.position = vec.add_scaled(ship.total.position, tank.position, tank.mass)
    summary = summary_at(ship.frames[1], 1)
    summary.mass_kg = ship.cabin.total.mass
    summary.moment = ship.total.position


def make_ship():
    total, tanks = Tank.new(mass=0.0), Tank.rows(2)
    tanks["position"] = [(1, 0, 0), (0, 2, 0)]
    return Ship(total=total, tanks=tanks, cabin=Cabin(total=total), frames=np.zeros((2, 6)))


@pytest.mark.parametrize("run", [weigh, getattr(weigh, "py_func", weigh)], ids=["kernel", "python"])
def test_a_kernel_and_python_write_the_same_memory(run):
    ship = make_ship()
    run(ship)
    assert ship.frames.tolist() == [[0] * 6, [0, 4, 2, 4, 0, 0]]
    assert ship.total.position == (2, 4, 0)
    assert ship.tanks[1].open is True


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda ship: pickle.loads(pickle.dumps(ship))])
def test_a_copy_is_independent_and_keeps_what_was_shared(clone):
    ship = make_ship()
    twin = clone(ship)
    weigh(twin)
    assert (ship.total.mass, twin.total.mass, twin.cabin.total.mass) == (0, 4, 4)


def test_members_cannot_be_swapped_under_a_kernel():
    with pytest.raises(AttributeError, match="new bundle"):
        make_ship().tanks = Tank.rows(5)


def test_wire_names_spell_out_vectors_and_refuse_other_types():
    assert fields_of(Summary) == ("mass_kg", "moment_x", "moment_y", "moment_z")
    with pytest.raises(TypeError, match=r"Tank\.open"):
        fields_of(Tank)


def test_a_record_whose_annotations_are_not_text_is_told_the_remedy():
    with pytest.raises(TypeError, match="from __future__ import annotations"):
        type("Bare", (Record,), {"__annotations__": {"mass": float}})
