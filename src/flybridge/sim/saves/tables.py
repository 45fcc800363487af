"""The keys of the world, of a vessel and of a part that are plain copies of an attribute."""

from __future__ import annotations

from flybridge.core.geometry import ZERO
from flybridge.host.commands import SasMode, SpeedMode
from flybridge.ksp.physics import PHYSICS_WARP_RATES, RAILS_WARP_RATES
from flybridge.sim.saves.fields import Field, below, between, flag, number, positive, vector, whole

_axis, _share = between(-1.0, 1.0), between(0.0, 1.0)

WORLD = (
    Field("step", "step.dt", between(1e-12, 1e5)),
    Field("upkeepIn", "upkeep.countdown", below(1000)),
    Field("idsDrawn", "ids._drawn", whole),
    Field("onRails", "step.on_rails", flag),
    Field("warping", "warp.engaged", flag),
    Field("warpRate", "warp.pace.rate", between(1.0, 1e6)),
    Field("railsFactor", "warp.pace.rails", below(len(RAILS_WARP_RATES))),
    Field("physicsFactor", "warp.pace.physics", below(len(PHYSICS_WARP_RATES))),
    Field("warpTo", "warp.target_ut", number, optional=True),
    Field("infinitePropellant", "cheats.infinite_propellant", flag),
    Field("infiniteElectricity", "cheats.infinite_electricity", flag),
    Field("noCrashDamage", "cheats.no_crash_damage", flag),
    Field("ignoreMaxTemperature", "cheats.ignore_max_temperature", flag),
    Field("gravityFactor", "cheats.gravity_factor", number),
)

VESSEL = (
    Field("loaded", "loaded", flag),
    Field("packed", "packed", flag),
    Field("anchored", "anchored", flag),
    Field("permanent", "permanent", flag),
    Field("stageLocked", "stage_locked", flag),
    Field("physicsRange", "physics_range", positive, optional=True),
    Field("launchTime", "records.motion.launch_ut", number),
    Field("family", "records.motion.family", whole),
    Field("partingUntil", "records.motion.parting_until", number, optional=True, absent=0.0),
    Field("asleep", "records.motion.pinned", flag),
    Field("propped", "records.motion.propped", flag),
    Field("calmTime", "records.motion.calm_time", positive),
    Field("prelaunch", "records.motion.prelaunch", flag),
    Field("landed", "records.motion.landed", flag),
    Field("splashed", "records.motion.splashed", flag),
    Field("touching", "records.motion.touching", flag),
    Field("nearGround", "records.motion.near_ground", flag),
    Field("pushed", "records.motion.pushed", flag),
    Field("high", "records.motion.high", flag),
    Field("meanAirspeed", "records.motion.smoothed_airspeed", number),
    Field("bend", "records.motion.mode_body", vector, optional=True, absent=ZERO),
    Field("bendRate", "records.motion.mode_rate_body", vector, optional=True, absent=ZERO),
    Field("deckHeight", "records.motion.deck_height", positive, optional=True, absent=0.0),
    Field("wheelThrottle", "records.motion.wheel_throttle", _axis, optional=True, absent=0.0),
    Field("wheelSteering", "records.motion.wheel_steering", _axis, optional=True, absent=0.0),
    Field("motorShortfall", "records.motion.motor_shortfall", _share, optional=True, absent=0.0),
    Field("unloadedSteps", "records.motion.unloaded_steps", whole, optional=True, absent=0),
    Field("heatOwed", "records.motion.heat_owed", positive, optional=True, absent=0.0),
    Field("shelterDue", "records.motion.shelter_due", positive, optional=True, absent=0.0),
    Field("partsOnGround", "records.state.parts_on_ground", whole),
    Field("partsColliding", "records.state.parts_colliding", whole),
    Field("hullOnGround", "records.state.hull_on_ground", flag),
    Field("gearOnGround", "records.state.wheel_part_on_ground", flag),
    Field("firstContact", "records.state.first_contact_part", whole),
    Field("sasMode", "records.switches.sas_mode", below(len(SasMode))),
    Field("speedMode", "records.switches.speed_mode", below(len(SpeedMode))),
    Field("precision", "records.switches.precision", flag),
    Field("stick", "records.pilot.axes", vector),
    Field("translation", "records.pilot.translation", vector),
)

CONTROLS = (
    Field("axes", "axes", vector),
    Field("translation", "translation", vector),
    Field("throttle", "throttle", number),
)

PART = (
    Field("grounded", "collider.row.grounded", flag),
    Field("colliding", "collider.row.colliding", flag),
    Field("wet", "collider.row.wet", flag),
    Field("exposure", "heat.row.exposure", _share, optional=True, absent=-1.0),
)
