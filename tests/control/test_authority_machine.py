"""Any sequence of calls by two clients, against a ledger of who should hold what."""

import math

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from flybridge.ksp.builder import CraftBuilder
from tests.control.flight import in_orbit, refused, status

MAIN, OWN = 0.5, 0.75  # the main throttle, and the setting of the first engine
clients = st.integers(0, 1)


def three_engines():
    """Each stage drops one tank, and leaves the engines."""
    craft = CraftBuilder("Machine")
    tank = craft.below(craft.root("probeStackSmall"), "fuelTank")
    craft.radial(tank, "smallRadialEngine.v2", 3, stage=4)
    for stage in range(4):
        tank = craft.below(craft.below(tank, "Decoupler.1", stage=stage), "fuelTankSmallFlat")
    return craft.text()


class Authority(RuleBasedStateMachine):
    def __init__(self, rig, start, clients):
        super().__init__()
        self.rig, self.clients = rig, clients
        rig.sim.restore(start)
        rig.step()
        self.disconnected = False
        engine = self.blocks.engines[0]
        engine.independent, engine.independent_throttle = True, OWN
        self.ids = self.blocks.engines["flight_id"].tolist()
        self.now, self.sequence = 0, 0
        self.owner = None  # client, token, step at which it ends
        self.dead = []  # token, code
        self.waiting = None  # step, throttle, steps that it holds
        self.held = None  # throttle, step at which it ends

    @property
    def blocks(self):
        return self.rig.sim.active.blocks

    def end(self, code):
        if self.owner:
            self.dead.append((self.owner[1], code))
        self.owner = self.waiting = self.held = None

    @rule(client=clients, steps=st.integers(5, 20))
    def acquire(self, client, steps):
        if self.owner:
            with refused(RuntimeError, "BUSY"):
                self.clients[client].control.acquire_control("me")
        else:
            token = self.clients[client].control.acquire_control("me", 0.02 * steps)
            self.owner = (client, token, self.now + steps)

    @precondition(lambda self: self.owner)
    @rule(steps=st.integers(5, 20))
    def renew(self, steps):
        client, token, _ = self.owner
        assert self.clients[client].control.renew_control(token, 0.02 * steps)
        self.owner = (client, token, self.now + steps)

    @precondition(lambda self: self.owner)
    @rule(
        percent=st.integers(0, 40),
        wait=st.integers(1, 3),
        steps=st.integers(3, 9),
        bad=st.booleans(),
    )
    def apply(self, percent, wait, steps, bad):
        conn, token = self.clients[self.owner[0]], self.owner[1]
        self.sequence += 1
        tick = int(status(conn)["physics_tick"]) + wait
        engines = [float(x) for part in self.ids for x in (part, 0, percent)]
        gimbals = [float(x) for part in self.ids for x in (part, 0, 1, 1)]
        if bad:
            gimbals[-1] = math.nan
            with refused(ValueError):
                conn.control.apply_control_frame(
                    token, self.sequence, tick, 0, 0.1, engines, gimbals
                )
        else:
            seconds = 0.02 * steps
            conn.control.apply_control_frame(
                token, self.sequence, tick, 0, seconds, engines, gimbals
            )
            self.waiting = (self.now + wait, percent / 100, steps)

    @precondition(lambda self: self.owner)
    @rule()
    def release(self):
        undone = self.clients[self.owner[0]].control.release_control(self.owner[1])
        assert undone == (6 if self.held else 0)
        self.end("TOKEN_INVALID")

    @precondition(lambda self: self.held and not self.disconnected)  # connecting again is slow
    @rule(client=clients)
    def disconnect(self, client):
        self.disconnected = True
        self.clients[client].close()
        self.clients[client] = self.rig.connect()
        if self.owner and self.owner[0] == client:
            self.end("TOKEN_INVALID")

    @precondition(lambda self: self.rig.sim.active.current_stage > 0)
    @rule()
    def stage(self):
        before = self.blocks
        if self.rig.sim.staging_ready(self.rig.sim.active):
            self.rig.sim.stage(self.rig.sim.active)
        self.step(before)

    @rule(steps=st.integers(1, 12))
    def wait(self, steps):
        for _ in range(steps):
            self.step(self.blocks)

    def step(self, blocks_before):
        self.rig.step()
        self.now += 1
        if self.blocks is not blocks_before:
            self.end("TOKEN_INVALID")
        if self.owner and self.now >= self.owner[2]:
            self.end("TOKEN_EXPIRED")
        if self.waiting and self.waiting[0] == self.now:
            self.held, self.waiting = (self.waiting[1], self.now + self.waiting[2]), None
        if self.held and self.now >= self.held[1]:
            self.held = None
        expected = [self.held[0]] * 3 if self.held else [OWN, MAIN, MAIN]
        assert self.blocks.engines["requested_throttle"].round(6).tolist() == expected
        turned = self.blocks.pivot_commands["override"] & ~self.blocks.pivot_commands["jump"]
        assert turned.tolist() == [bool(self.held)] * len(turned)

    @invariant()
    def only_the_owners_token_holds(self):
        assert status(self.rig.conn)["owner_active"] == bool(self.owner)
        for token, code in self.dead[-2:]:
            with refused(RuntimeError, code):
                self.rig.conn.control.renew_control(token)


def test_one_owner_whole_frames_and_the_settings_back():
    with in_orbit(three_engines(), throttle=MAIN) as rig:
        start, connections = rig.sim.checkpoint(), [rig.connect(), rig.connect()]
        run_state_machine_as_test(
            lambda: Authority(rig, start, connections),
            settings=settings(max_examples=40, stateful_step_count=60),
        )
