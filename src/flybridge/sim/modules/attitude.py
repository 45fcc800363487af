"""Reaction wheels and RCS."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from flybridge.core.geometry import ZERO, Vec3
from flybridge.host.effectors import Rcs, RcsNozzle, Wheel, WheelMode
from flybridge.jit.records import Rows
from flybridge.ksp.files.config_node import ConfigNode
from flybridge.ksp.parts import figures, kinds
from flybridge.ksp.parts.engines import propellants, specific_impulse
from flybridge.ksp.parts.modules import Module
from flybridge.ksp.physics import STANDARD_GRAVITY
from flybridge.sim.modules.actions import Actions, switches
from flybridge.sim.modules.base import Cut, RowModule
from flybridge.sim.modules.engine import Consumer
from flybridge.sim.physics.rigging import THRUSTER
from flybridge.sim.physics.ship import RcsWork, WheelWork
from flybridge.sim.saves.fields import Field, vector

if TYPE_CHECKING:
    from flybridge.sim.vessel.layout import VesselLayout
    from flybridge.sim.vessel.part import SimPart


class WheelModule(RowModule[Wheel]):
    kinds, table, record = (kinds.REACTION_WHEELS,), "wheels", Wheel
    actions: ClassVar[Actions] = {
        **switches("active", "Toggle", "Activate", "Deactivate"),
        "CycleAction": lambda m, _: setattr(m.row, "mode", (m.row.mode + 1) % len(WheelMode)),
    }
    saved_state = (Field("torque", "row.torque_body", vector),)

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(
            part,
            spec,
            **figures.reaction_wheel(spec),
            max_torque=[1e3 * spec.number(f"{a}Torque", 0.0) for a in ("Pitch", "Roll", "Yaw")],
            mode=int(spec.number("actuatorModeCycle", 0.0)) % len(WheelMode),
        )
        self._work = self._slot(
            "wheel_work",
            WheelWork,
            active=spec.text("WheelState", "Active") == "Active",
            charge_rate=spec.rates.get("ElectricCharge", 0.0),
        )

    @property
    def active(self) -> bool:
        return self._work.row.active

    @active.setter
    def active(self, active: bool) -> None:
        self._work.row.active = active

    def saved(self) -> dict[str, Any]:
        state = "Active" if self.active else "Disabled"
        return super().saved() | {"actuatorModeCycle": self.row.mode, "WheelState": state}


class RcsModule(Consumer[Rcs]):
    kinds, table, record = (kinds.THRUSTERS,), "rcs", Rcs
    actions = switches("row.enabled", "ToggleAction")

    def __init__(self, part: SimPart, spec: Module) -> None:
        thrust, count = 1e3 * spec.number("thrusterPower"), len(spec.nozzles)
        super().__init__(
            part, spec, **figures.thruster(spec), nozzle_count=count, vacuum_thrust=thrust
        )
        self.isp = specific_impulse(spec)  # [s] against pressure [Pa]
        self.propellants = propellants(spec, part.vessel.world.resources)
        if spec.staged and part.spec.stage < part.vessel.current_stage:
            self.row.enabled = False
        self._work = self._slot(
            "rcs_work",
            RcsWork,
            full_flow=thrust / (self.isp(0.0) * STANDARD_GRAVITY),
            uses_throttle=spec.flag("useThrottle", False),
        )
        self._nozzles = self._slot("rcs_nozzles", RcsNozzle, count)
        points = [shape.position for shape in spec.nozzles]
        pushes = [shape.force_direction for shape in spec.nozzles]
        self._mount(THRUSTER, self._nozzles, point=points, direction=pushes)

    @property
    def nozzles(self) -> Rows[RcsNozzle]:
        return self._nozzles.rows

    @property
    def override(self) -> tuple[Vec3, Vec3] | None:
        """The axes and the translation that it obeys in place of the vessel's controls."""
        work = self._work.row
        return (work.axes, work.translation) if work.override else None

    @override.setter
    def override(self, inputs: tuple[Vec3, Vec3] | None) -> None:
        work = self._work.row
        work.override = inputs is not None
        work.axes, work.translation = inputs or (ZERO, ZERO)

    def fire(self) -> list[Cut]:
        self.row.enabled = True
        return []

    def restore(self, own: ConfigNode, part_ids: Mapping[int, int]) -> None:
        # As it is made, one whose stage is still to come is switched off.
        self.row.enabled = self.spec.setting("enabled")

    def link(self, layout: VesselLayout) -> None:
        super().link(layout)
        self._nozzles.fill(rcs=self.index)
        self.row.first_nozzle = self._nozzles.start
        self._work.row.isp_curve = layout.curves.add(self.isp)
        layout.plumbing.connect(self._work.row, self.part.id, self.propellants)

    def place(self) -> None:
        part = self.part
        self._work.row.shielded = part.shielded and not self.spec.flag("shieldedCanThrust", False)
