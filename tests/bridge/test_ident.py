import uuid

import pytest

from tests.rig import Rig


def test_flight_ids_survive_a_separation_and_a_load_while_vessel_ids_are_new():
    with Rig("Orbiter") as rig:
        ident, space_center = rig.conn.ident, rig.conn.space_center
        vessel = space_center.active_vessel
        assert (ident.available, ident.ping(), ident.part_flight_ids([])) == (True, "pong", [])
        parts = vessel.parts.all
        ids = ident.part_flight_ids(parts)
        assert ids == ident.vessel_flight_ids(vessel)
        assert len(set(ids)) == len(parts)
        space_center.quicksave()

        pieces = [vessel, *vessel.control.activate_next_stage()]
        assert [ident.part_flight_id(part) for part in parts] == ids
        pairs = [ident.vessel_ids(piece).split("\t") for piece in pieces]
        assert len({pid for pid, _ in pairs}) == len({guid for _, guid in pairs}) == len(pieces) > 1
        assert all(0 < int(pid) < 2**32 and str(uuid.UUID(guid)) == guid for pid, guid in pairs)

        space_center.quickload()
        assert ident.vessel_flight_ids(space_center.active_vessel) == ids
        with pytest.raises(RuntimeError):
            ident.vessel_ids(pieces[-1])


def test_null_and_destroyed_objects_are_refused():
    with Rig("Hopper") as rig:
        ident = rig.conn.ident
        for call in (ident.part_flight_id, ident.vessel_flight_ids, ident.vessel_ids):
            with pytest.raises(ValueError, match="null"):
                call(None)
        parts = rig.conn.space_center.active_vessel.parts.all
        rig.sim.active.parts[-1].destroy()
        rig.step()
        with pytest.raises(RuntimeError):
            ident.part_flight_ids(parts)
