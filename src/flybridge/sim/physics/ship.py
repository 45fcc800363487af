"""One vessel as the kernels see it: the port's blocks, and what only the simulator needs."""

from __future__ import annotations

import math

from flybridge.core.geometry import Mat3, Quat, Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.commands import Controls
from flybridge.host.effectors import Effector, Surface
from flybridge.jit.records import Bundle, Ints, Record, Rows
from flybridge.sim.space.planet import Planet
from flybridge.sim.space.timing import ConicRow


class RigidBody(Record):
    """The rigid body's own bookkeeping. Its position and velocity are in the port's state."""

    key: int  # the vessel's persistentId
    family: int  # shared by the pieces of what was one vessel
    parting_until: float  # [s] UT up to which the pieces that a decoupler has made do no harm

    packed: bool  # on rails: no force acts
    pinned: bool  # it turns with the ground, asleep or held
    held: bool  # by clamps or an anchor, so nothing wakes it
    propped: bool  # it would topple by itself, so a torque alone does not wake it
    position_fixed: Vec3  # [m] of the centre of mass, while pinned
    fixed_from_body: Quat
    calm_time: float  # [s] spent at rest so far
    surveyed: bool  # the state has been filled since it was pinned

    unloaded_steps: int  # 0 while it is loaded; then it counts from 1
    ranged_situation: int = -1  # the one in which it has these distances from the active vessel
    load_range: float  # [m]
    unload_range: float
    pack_range: float
    unpack_range: float
    ranges_waived: bool  # it stays in physics while it has a pilot or a probe core
    range_warned: bool  # of being flown beyond them

    # What spares a vessel work in rails warp.
    rails_clear_until: float = -math.inf  # [s] UT before which `Ship.rails` stays in its sphere
    owed_ut: float = math.nan  # [s] to which its position and velocity have yet to be brought
    followed: bool  # a kernel may read those in any step, so they are never owed

    prelaunch: bool
    launch_ut: float  # [s]
    landed: bool  # on the ground, or on something that is
    splashed: bool
    touching: bool  # the state's and the legs' contact fields are in use
    near_ground: bool
    high: bool  # above where the navball turns to orbital speed
    pushed: bool  # by enough of its own doing to disturb its rest
    deck_height: float  # [m] of the centre of mass over the vessel that it stands on; else 0
    smoothed_airspeed: float = -1.0  # [m/s]; negative until the first reading

    crewed: bool  # a kerbal is at the controls
    probe: bool  # a probe core is aboard, which needs charge
    controllable: bool
    has_air_intake: bool
    charge_pool: int
    steady_charge: float  # [units/s] made less drawn, by all that does not vary with the controls
    solar_charge: float  # [units/s]
    wheel_throttle: float  # -1..1, forward
    wheel_steering: float  # -1..1, to the left
    motor_shortfall: float  # the share of the charge that the wheels' motors ask for and lack
    driven: bool  # a wheel's motor pushes on the ground

    mass_changed: bool
    shape_changed: bool  # more than the tanks' contents
    inverse_inertia_body: Mat3
    angular_drag_body: Mat3  # [kg m²] the parts' own inertias, times their angular drag
    centre_body: Vec3  # [m] of a sphere around all parts
    radius: float  # [m]
    reach: float  # [m] no part is further from the centre of mass
    cube_power: float  # the exponent that the cubes' `powered` values hold; 0 for none
    exposed_count: int  # counted along with those

    heat_owed: float  # [s] since the last pass of heat
    shelter_due: float  # [s] until the next search for which parts shelter which

    hollow: bool  # exhaust passes through it
    blown: bool  # by exhaust, in the last step
    push_force_body: Vec3  # [N] from that and from clients
    push_moment_body: Vec3  # [N m] of that, about the body frame's origin
    force_body: Vec3  # [N] everything but gravity
    torque_body: Vec3  # [N m]
    mode_body: Vec3  # [rad] by which bending turns the root
    mode_rate_body: Vec3  # [rad/s]


class PartMass(Record):
    """A part's mass. That of a physicsless part is in its carrier's row."""

    origin_body: Vec3  # [m]
    body_from_part: Quat
    com_body: Vec3  # [m]
    gyration_body: Mat3  # [m²] own inertia for each kg
    angular_drag: float
    dry_mass: float  # [kg]
    mass: float  # [kg]


class MassSums(Record):
    """Over some parts, about the body frame's origin."""

    mass: float  # [kg]
    moment: Vec3  # [kg m]
    spread: Mat3  # [kg m²] of their masses, each as a point
    own: Mat3  # [kg m²]
    drag: Mat3  # [kg m²] that, times each part's angular drag
    origin_moment: Vec3  # [kg m] with each mass at its part's origin
    origin_squares: Vec3  # [kg m²]


class Cube(Record):
    """A part's drag cube after occlusion. Each pair is for the faces toward + and - x, y, z."""

    exposed: bool
    canopy_area: float  # [m²] times the coefficient, of an open parachute; otherwise 0
    axes_body: Mat3  # the part's x, y and z
    drag_position_body: Vec3  # [m]
    lift_position_body: Vec3  # [m]
    lift_plus: Vec3  # [m²] area, drag coefficient and body lift multipliers together
    lift_minus: Vec3
    area_plus: Vec3  # [m²] area, times the coefficient where the exponent does not apply to it
    area_minus: Vec3
    log_plus: Vec3  # of the coefficient that the exponent applies to
    log_minus: Vec3
    powered_plus: Vec3  # [m²] area·coefficient^`RigidBody.cube_power`
    powered_minus: Vec3
    drag_body: Vec3  # [N] delivered
    lift_body: Vec3  # [N]


class Collider(Record):
    """A part's shape: a box, or a truncated cone about its y axis."""

    solid: bool
    round: bool
    centre_body: Vec3  # [m]
    axes_body: Mat3
    half: Vec3  # [m] half the size
    bottom_radius: float  # [m]
    top_radius: float  # [m]
    reach: float  # [m] from the centre
    buoyant_volume: float  # [m³]
    tolerance: float  # [m/s] of impact
    persistent_id: int
    bell: bool  # an engine
    proven_bell: bool  # one whose bell is known to take a blow for it
    gear: bool  # a leg or wheel
    velocity_body: Vec3  # [m/s] of the centre, on a moving hinge
    spin_body: Vec3  # [rad/s]
    impulse_body: Vec3  # [N s] from this step's contacts
    moment_body: Vec3  # [N m s] of that, about the body frame's origin
    grounded: bool
    colliding: bool
    wet: bool
    splash_speed: float  # [m/s] at which it has just hit the water, if that destroys it


class PartHeat(Record):
    """A part's temperatures, and all that decides them. Pairs are as in `Cube`."""

    inner: float = 290.0  # [K]
    skin: float = 290.0  # [K] where the flow reaches it
    lee_skin: float = 290.0  # [K] elsewhere
    exposure: float = -1.0  # the share that the flow reaches; negative until that is known
    inner_limit: float  # [K]
    skin_limit: float  # [K]

    in_flow: bool  # not inside a fairing or bay, and no strut, fuel line or clamp
    centre_part: Vec3  # [m] of its box
    half: Vec3  # [m]
    whole_plus: Vec3  # [m²] the faces
    whole_minus: Vec3
    drag_plus: Vec3  # [m²] those, times their drag coefficients
    drag_minus: Vec3
    open_plus: Vec3  # [m²] what its neighbours leave of them
    open_minus: Vec3
    area: float  # [m²] the sum of those
    emissivity: float

    skin_capacity: float  # [J/K]
    dry_capacity: float  # [J/K] of the inside
    resource_capacity: float  # [J/K]
    inward: float  # [W/K] from the skin to the inside
    parent: int
    inner_joint: float  # [W/K] to the parent
    skin_joint: float
    inner_joints: float  # [W/K] to all neighbours
    skin_joints: float
    full_engine_flux: float  # [W]

    ablator: int = -1  # its store
    ablation_start: float  # [K]
    ablation_rate: float  # [1/s] times exp(`ablation_exponent` / `skin`)
    ablation_exponent: float  # [K]
    ablation_heat: float  # [J/unit]

    # [W] gained in the last pass.
    inner_flux: float  # through joints
    skin_flux: float  # likewise
    engine_flux: float
    convection_flux: float
    radiation_flux: float


class Silhouette(Record):
    """A part as the flow sees it."""

    front: float  # [m] along the motion
    centre_body: Vec3  # [m] across it
    radius: float  # [m]


class TankRow(Record):
    """One resource in one part."""

    part: int
    carrier: int
    heat_capacity: float  # [J/K for each unit]
    density: float  # [kg/unit]
    burnable: bool
    amount: float  # [units]
    capacity: float
    enabled: bool


class FeedSource(Record):
    store: int
    tier_end: int  # the sources from here up to that one drain together


class Pool(Record):
    """The stores of one resource that some consumers draw on, the first to empty first."""

    resource: int
    electric: bool
    first_source: int
    end_source: int
    stock: float  # [units] left, while the pool is open
    taken: float  # [units] not yet taken out of the stores


class Draw(Record):
    pool: int
    units_per_kg: float


class Burner(Record):
    """What an engine or a thruster burns, and how well."""

    first_draw: int
    end_draw: int
    isp_curve: int
    full_flow: float  # [kg/s] of the engine, or of one nozzle of the thruster
    ignition_threshold: float


class EngineWork(Burner):
    breathes: bool
    density_curve: int = -1
    mach_curve: int = -1
    follows_density: bool
    flow_cap: float
    cap_sharpness: float
    flameout_flow: float
    flow_factor: float  # what the air does to a jet's flow
    exhaust_pushes: bool
    alternator: float  # [units/s] of charge at full throttle


class RcsWork(Burner):
    shielded: bool
    uses_throttle: bool
    override: bool
    axes: Vec3
    translation: Vec3


class WheelWork(Record):
    active: bool
    charge_rate: float  # [units/s] at full torque about one axis


class LegWork(Record):
    spring: float  # [1/s²] stiffness for each kg that it carries, before the boost
    damper: float  # [N s/m for each √(N/m)]
    auto_friction: bool  # a wheel's, in place of `friction_factor`
    friction_factor: float
    friction_rest: float
    friction_peak: float
    peak_slip: float  # [m/s]
    axle_body: Vec3  # toward the vessel's right, before steering
    brake_force: float  # [N] when fully on
    brakes: float  # 0..1
    drive_force: float  # [N] forward
    steers: bool
    steering_angle: float  # [rad] to the left
    skids: bool  # its motor is turning the vessel, by pulling against the other side's
    breaking_speed: float = math.inf  # [m/s] toward the ground. Only rovers' wheels have one.
    blow: float  # [m/s] that has just broken it, until that has been told
    broken: bool


class MotorWork(Record):
    leg: int
    enabled: bool
    inverted: bool
    traction_control: bool
    traction_scale: float
    limiter: float  # 0..1, without traction control
    steering_enabled: bool  # these three are of a motor that steers by skidding
    steering_inverted: bool
    skid_share: float  # of its torque, at full steering
    torque_curve: int  # [N m] by speed
    response: float  # [1/s]
    charge_rate: float  # [units/s] at full drive
    idle_rate: float  # [units/s]
    drive: float  # -1..1, the input after the lag
    torque: float  # [N m] forward


class SteeringWork(Record):
    leg: int
    enabled: bool
    inverted: bool
    automatic: bool  # the angle shrinks with speed, and the next two have no effect
    angle_limit: float  # [rad]
    response: float  # [1/s]
    range: float  # [rad] the greatest `angle_limit`
    own_response: float  # [1/s]
    curves: int  # by speed: the angle [rad], then the automatic factor on it
    turn: float  # -1..1, the input after the lag


class Canopy(Effector):
    """A parachute. Each triple is for its shapes: packed, half open and open."""

    state: int  # a `ChuteState`
    progress: float = 1.0  # 0..1, of the opening into that state
    torn: bool  # in this step
    shielded: bool
    deploy_mode: int  # the worst `Safety` in which it comes out
    deploy_altitude: float  # [m] above the surface
    min_pressure: float  # [Pa]
    areas: Vec3  # [m²]
    coefficients: Vec3
    half_rate: float  # [1/s] of `progress`
    full_rate: float  # [1/s]
    opening_exponent: float  # on `progress`
    cut_speed: float  # [m/s] on the ground
    max_temperature: float  # [K]
    frailty: float  # how much the air's pull counts against that
    group: int  # the first row of its symmetry group
    open_in_group: int  # counted in that row


class FrailPart(Record):
    """A panel, radiator or antenna that can break."""

    exposed: bool  # out, and not shielded
    most_pressure: float  # [Pa] dynamic, whatever the angle to the flow
    most_speed: float  # [m/s] of a blow


class PanelRow(Record):
    """A solar panel."""

    part: int
    parent: int  # of a root, itself
    axis_part: Vec3  # on which it stands out from its parent, either way round
    centre_part: Vec3  # [m]
    parent_centre: Vec3  # [m] in the parent's frame
    tracks: bool
    charge_rate: float  # [units/s] at Kerbin
    out: bool  # all the way, and not shielded
    flow: float  # [units/s] that it adds to its vessel's charge, as last worked out


class PortRow(Record):
    """A docking port."""

    part: int
    position_part: Vec3  # [m] of the middle of its face
    direction_part: Vec3
    shield: int = -1  # its animation's row
    reengage_distance: float  # [m]

    # These depend on the rest of the fleet, and are written with each new one.
    free: bool  # nothing is on its face, and it is not leaving
    node_types: int  # a bit for each
    leaving: bool
    left_ship: int  # the places of the port that it is leaving; negative if that is gone
    left_port: int


class DelayedOverride(Record):
    """An override on its way through the delay."""

    override: bool
    jump: bool
    first: float
    second: float


class Ship(Bundle):
    blocks: Blocks
    planet: Planet
    motion: RigidBody
    rails: ConicRow  # its orbit in rails warp
    part_masses: Rows[PartMass]  # these five have a row for each part
    cubes: Rows[Cube]
    colliders: Rows[Collider]
    heats: Rows[PartHeat]
    silhouettes: Rows[Silhouette]
    exposed: Ints  # it starts with the `RigidBody.exposed_count` parts that the air reaches
    varying: Ints  # the parts that carry a resource with mass
    steady: Ints  # the others
    sums: Rows[MassSums]  # over no part, over those others, and over all
    wings: Rows[Surface]  # lifting surfaces that do not move
    canopies: Rows[Canopy]
    frail_parts: Rows[FrailPart]
    ports: Rows[PortRow]
    panels: Rows[PanelRow]

    stores: Rows[TankRow]
    sources: Rows[FeedSource]
    pools: Rows[Pool]
    draws: Rows[Draw]
    open_pools: Ints  # for each resource, the pool whose stock is counted, or -1

    engine_work: Rows[EngineWork]
    rcs_work: Rows[RcsWork]
    wheel_work: Rows[WheelWork]
    leg_work: Rows[LegWork]
    motor_work: Rows[MotorWork]
    steering_work: Rows[SteeringWork]

    past_controls: Rows[Controls]  # a ring of the extra delay, plus 2
    engine_orders: Rows[
        DelayedOverride
    ]  # for each row of commands, a ring of the extra delay, plus 1
    pivot_orders: Rows[DelayedOverride]
    surface_orders: Rows[DelayedOverride]

    def about(self, planet: Planet) -> Ship:
        """The same rows, with another main body."""
        members = self.__getstate__()
        members["planet"] = planet
        return Ship(**members)
