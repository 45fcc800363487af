"""What goes on at a tower needs Python only when something changes."""

from flybridge.judging.catch import TowerWatch
from flybridge.judging.judge import Judge
from flybridge.missions.site import TOWER_SITE
from tests.stepping import same_however_stepped, ticks_in_python
from tests.tower.yard import OPEN, Yard


def hold_and_swing(yard):
    yard.hang(13.0, 60.0)
    hinge = yard.hinges[0]
    hinge.locked, hinge.target_angle = False, OPEN
    yard.step(2)
    yard.conn.tower.hinge_lock_at_rest_v1(hinge.part, 0.049, 9.0)
    return hinge


def test_a_hold_and_a_watched_hinge_stay_out_of_python():
    with Yard() as yard:
        hinge = hold_and_swing(yard)
        yard.step(2)
        with ticks_in_python(yard, "Tower") as ticks:
            yard.step(300)
        assert len(ticks) == 1 and hinge.locked and hinge.current_angle < OPEN + 0.01


def test_they_are_the_same_bits_however_they_are_stepped():
    def flight(yard, step):
        hinge, seen = hold_and_swing(yard), []
        for steps in (30, 120):
            step(steps)
            seen += yard.conn.tower.hinge_lock_status_v1(hinge.part)
        return [*seen, *yard.sim.active.records.state.position_world]

    assert same_however_stepped(Yard, flight)


def test_a_booster_that_hangs_is_timed_without_python():
    with Yard() as yard:
        yard.hang(13.0, 0.05)
        watch = TowerWatch(yard.runtime, Judge(yard.runtime), TOWER_SITE)
        yard.conn.tower.release_v1()
        yard.step(100)
        before = watch.seen.hung_s
        with ticks_in_python(yard, "TowerWatch") as ticks:
            yard.step(100)
        assert len(ticks) <= 1 and before > 1.0 and abs(watch.seen.hung_s - before - 2.0) < 1e-6
        yard.swing(OPEN)
        assert watch.seen.hung_s == 0.0


def test_a_booster_that_is_destroyed_hangs_no_longer(caplog):
    with Yard() as yard:
        yard.hang(13.0, 0.05)
        watch = TowerWatch(yard.runtime, Judge(yard.runtime), TOWER_SITE)
        yard.conn.tower.release_v1()
        yard.step(40)
        assert watch.seen.hung_s > 0.0
        yard.sim.world.destroy(yard.sim.active.parts)
        yard.step(2)
        assert watch.seen.hung_s == 0.0 and "switched off" not in caplog.text
