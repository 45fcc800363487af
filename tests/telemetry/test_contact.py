"""The latches of the contact watch, on contacts that the test makes and breaks."""

from flybridge.client import Contact, Events
from tests.telemetry.bench import blocks


def stand(bench, *grounded):
    bench.blocks.legs["grounded"][:] = grounded
    bench.blocks.state.parts_on_ground = sum(grounded)
    return bench.step()


def contact(bench, vessel=""):
    return Contact(bench.telemetry.contact_v1(vessel))


def told(events):
    return [(event.tick, event.kind, event.part_pid, event.detail) for event in events.read()]


def test_a_touch_a_bounce_and_a_landing(bench):
    events = Events(bench.conn)
    for grounded in ((0, 0), (0, 1), (1, 1), (0, 0), (1, 0)):
        stand(bench, *grounded)
    bench.blocks.state.situation = 1
    stand(bench, 1, 1)
    stand(bench, 1, 1)
    assert told(events) == [
        (2, "contact.first", 205, "source=1 episode=1"),
        (2, "contact.leg", 205, "ordinal=0 leg"),
        (3, "contact.leg", 204, "ordinal=0 leg"),
        (3, "contact.all_legs", 0, ""),
        (4, "contact.lost", 0, ""),
        (5, "contact.first", 204, "source=1 episode=2"),
        (5, "contact.leg", 204, "ordinal=0 leg"),
        (6, "contact.leg", 205, "ordinal=0 leg"),
        (6, "contact.all_legs", 0, ""),
        (6, "contact.landed", 0, ""),
        (6, "contact.situation_landed", 0, "LANDED"),
    ]
    seen = contact(bench)
    header = seen.header
    assert (header.episodes, header.first_episode_tick, header.first_contact_tick) == (2, 2, 5)
    assert (header.lost_tick, header.airborne_since_tick, header.all_legs_tick) == (4, 4, 6)
    assert seen.wheels["first_grounded_tick"].tolist() == [5, 6]
    assert seen.wheels["grounded_transitions"].tolist() == [3, 3]


def test_a_vessel_on_the_pad_latches_nothing_until_it_has_flown(bench):
    events = Events(bench.conn)
    bench.blocks.state.situation = 4
    stand(bench, 1, 1)
    stand(bench, 1, 1)
    seen = contact(bench)
    assert (seen.header.started_in_contact, seen.header.landed, seen.header.episodes) == (1, 1, 0)
    assert (seen.header.airborne_since_tick, seen.header.all_legs_tick) == (-1, -1)
    assert seen.wheels["first_grounded_tick"].tolist() == [-1, -1]
    assert told(events) == []


def test_another_vessel_is_a_collision_and_the_hull_is_a_contact(bench):
    events, state = Events(bench.conn), bench.blocks.state
    bench.step()
    state.parts_colliding = 1
    bench.step(2)
    state.parts_on_ground, state.hull_on_ground, state.first_contact_part = 1, True, 200
    bench.step()
    assert told(events) == [
        (2, "contact.collision", 0, ""),
        (4, "contact.first", 200, "source=2 episode=1"),
    ]


def test_a_stowed_leg_is_not_waited_for(bench):
    bench.blocks.legs[1].extension = 0.5
    stand(bench, 0, 0)
    assert stand(bench, 1, 0) == contact(bench).header.all_legs_tick


def test_a_wheel_keeps_its_latches_when_another_is_lost(bench):
    stand(bench, 0, 0)
    stand(bench, 0, 1)
    bench.active.blocks = blocks(legs=[5, *range(20, 39)])
    stand(bench, 1, *[0] * 19)
    seen = contact(bench)
    assert seen.wheels["first_grounded_tick"].tolist() == [2] + [-1] * 15
    assert (seen.header.episodes, seen.header.legs) == (1, 20)


def test_other_vessels_are_watched_for_3000_ticks_after_a_call(bench):
    assert contact(bench, "8").header.watched == 0
    bench.step(3000)
    assert contact(bench, "8").header.last_step_tick == 3000
    bench.vessels[1].packed = True
    bench.step()
    assert contact(bench, "8").header.last_step_tick == 3000
    bench.step(3001)
    assert contact(bench, "8").header.watched == 0


def test_the_least_recently_read_of_eight_gives_way(bench):
    for number in range(8, 16):
        bench.step()
        contact(bench, str(number))
    assert [contact(bench, each).header.watched for each in ("", "9", "8")] == [1, 1, 0]
