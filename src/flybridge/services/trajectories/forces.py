"""What accelerates a vessel that follows its plan, in its main body's world frame."""

from __future__ import annotations

import math

from flybridge.core.geometry import X_AXIS, Y_AXIS, Quat, Vec3
from flybridge.host.port import HostVessel
from flybridge.jit import compiled
from flybridge.jit.records import Bundle, Record, Rows
from flybridge.ksp.bodies import Body
from flybridge.maths import vec
from flybridge.services.trajectories.plan import NODE_HEIGHTS, AttitudePlan

# Within this sine of the vertical, the plane of flight is the one that it last was. Otherwise lift
# would flip from side to side at every step of a vertical fall.
_STEEP = 0.1
_STILL = 1.0  # [m/s] a braking burn fades below this speed, where its direction is lost


class Outset(Record):
    """The body and the vessel when the prediction starts."""

    mu: float  # [m³/s²]
    radius: float  # [m]
    depth: float  # [m] of the air
    surface_gravity: float  # [m/s²]
    sphere_of_influence: float  # [m]
    spin_world: Vec3  # [rad/s]
    world_from_fixed: Quat
    ut: float  # [s]
    mass: float  # [kg]


class BurnToCome(Record):
    """The part of a `Burn` that is still ahead, and that there is propellant for."""

    start: float = -math.inf  # [s] UT
    end: float = -math.inf
    thrust: float  # [N]; 0 without a burn
    mass_flow: float  # [kg/s]
    direction_local: Vec3 = (math.nan,) * 3  # NaN is against the motion over the ground


class ProfileNode(Record):
    angle: float  # [rad]
    from_airflow: bool


class FlightPlane(Record):
    side: Vec3  # its normal


class Forces(Bundle):
    outset: Outset
    burn: BurnToCome
    nodes: Rows[ProfileNode]
    plane: FlightPlane


def forces_on(vessel: HostVessel, body: Body, plan: AttitudePlan) -> Forces:
    state, nodes = vessel.blocks.state, ProfileNode.rows(len(plan.nodes))
    nodes["angle"][:] = [math.radians(node.angle_deg) for node in plan.nodes]
    nodes["from_airflow"][:] = [node.from_airflow for node in plan.nodes]
    outset = Outset.new(
        mu=body.mu,
        radius=body.radius,
        depth=body.atmosphere.depth if body.atmosphere else 0.0,
        surface_gravity=body.surface_gravity,
        sphere_of_influence=body.sphere_of_influence,
        spin_world=state.planet_rate_world,
        world_from_fixed=state.world_from_fixed,
        ut=state.ut,
        mass=state.mass,
    )
    plane, burn = FlightPlane.new(side=vec.rotate(state.world_from_body, X_AXIS)), BurnToCome.new()
    if (whole := plan.burn) is not None:
        start = max(whole.start, state.ut)
        end = min(whole.end, start + state.propellant_mass / whole.mass_flow)
        if end > start:
            burn.start, burn.end = start, end
            burn.thrust, burn.mass_flow = whole.thrust, whole.mass_flow
            burn.direction_local = whole.direction_local or burn.direction_local
    forces = Forces(outset=outset, burn=burn, nodes=nodes, plane=plane)
    take_plane(forces, state.position_world, state.velocity_world)
    return forces


@compiled
def vertical_fixed(outset: Outset, position: Vec3, ut: float) -> Vec3:
    back = vec.quat_from_turn(vec.scale(outset.spin_world, outset.ut - ut))
    return vec.unit(vec.unrotate(outset.world_from_fixed, vec.rotate(back, position)))


@compiled
def airflow_at(outset: Outset, position: Vec3, velocity: Vec3) -> Vec3:
    """[m/s] of the vessel through the air, and over the ground."""
    return vec.sub(velocity, vec.cross(outset.spin_world, position))


@compiled
def in_air(outset: Outset, position: Vec3) -> bool:
    return outset.depth > 0.0 and vec.norm(position) < outset.radius + outset.depth


@compiled
def take_plane(forces: Forces, position: Vec3, velocity: Vec3) -> None:
    """Take the plane of flight from this state."""
    normal = vec.cross(vec.unit(airflow_at(forces.outset, position, velocity)), vec.unit(position))
    if vec.norm(normal) > _STEEP:
        forces.plane.side = vec.unit(normal)


@compiled
def planned_nose(forces: Forces, position: Vec3, airflow: Vec3) -> Vec3:
    """Where the descent profile wants it."""
    outset, radius = forces.outset, vec.norm(position)
    ahead = vec.unit(airflow if vec.norm(airflow) else vec.scale(position, -1.0))
    path_angle = math.asin(vec.clamp(vec.dot(ahead, position) / radius, -1.0, 1.0))
    share = (radius - outset.radius) / outset.depth if outset.depth else 0.0
    attack = _attack(forces.nodes, share, path_angle)
    above = vec.unit(vec.cross(forces.plane.side, ahead))
    return vec.unit(vec.add_scaled(vec.scale(ahead, math.cos(attack)), above, math.sin(attack)))


@compiled
def attitude_at(forces: Forces, position: Vec3, velocity: Vec3, burning: bool) -> Quat:
    """With the wings level: nose first, the belly is toward the ground."""
    airflow = airflow_at(forces.outset, position, velocity)
    if burning:
        nose = vec.unit(_thrust_direction(forces.burn, position, airflow))
    else:
        nose = planned_nose(forces, position, airflow)
    belly = vec.unit(vec.cross(nose, forces.plane.side))
    return vec.quat_from_axes(vec.cross(nose, belly), nose, belly)


@compiled
def acceleration(
    forces: Forces, ut: float, position: Vec3, velocity: Vec3, burning: bool, air_force: Vec3
) -> Vec3:
    outset, burn, mass = forces.outset, forces.burn, forces.outset.mass
    total = vec.scale(position, -outset.mu / math.pow(vec.norm(position), 3.0))
    if burn.thrust:
        mass -= burn.mass_flow * (vec.clamp(ut, burn.start, burn.end) - burn.start)
    if burning:
        push = _thrust_direction(burn, position, airflow_at(outset, position, velocity))
        total = vec.add_scaled(total, push, burn.thrust / mass)
    return vec.add_scaled(total, air_force, 1.0 / mass)


@compiled
def _attack(nodes: Rows[ProfileNode], height_share: float, path_angle: float) -> float:
    """The angle of attack [rad]. Between two nodes it turns the short way."""
    upper = 0.0
    for index in range(len(NODE_HEIGHTS)):
        lower = nodes[index].angle - (0.0 if nodes[index].from_airflow else path_angle)
        if height_share > NODE_HEIGHTS[index]:
            if index == 0:
                return lower
            top, bottom = NODE_HEIGHTS[index - 1], NODE_HEIGHTS[index]
            turn = upper - lower - math.tau * round((upper - lower) / math.tau)
            return lower + turn * (height_share - bottom) / (top - bottom)
        upper = lower
    return upper


@compiled
def _thrust_direction(burn: BurnToCome, position: Vec3, airflow: Vec3) -> Vec3:
    if math.isnan(burn.direction_local[0]):
        return vec.scale(airflow, -1.0 / max(vec.norm(airflow), _STILL))
    up = vec.unit(position)
    east = vec.unit(vec.cross(up, Y_AXIS))
    return vec.apply(vec.transpose((east, vec.cross(east, up), up)), burn.direction_local)
