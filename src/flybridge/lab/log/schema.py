"""What a log holds. A sample only ever gains fields at its end."""

from __future__ import annotations

import json

from google.protobuf import descriptor_pb2

from flybridge.core.geometry import Quat, Vec3
from flybridge.core.layout import fields_of
from flybridge.core.records import Record

FORMAT_VERSION = 1
METADATA = "flybridge"
EVENT_TOPIC = "/events"
SAMPLE_TOPIC = "/vessel/"  # then the persistentId
SAMPLE_MESSAGE = "flybridge.Sample"


class Sample(Record):
    """One vessel in one step: the commands of that step, and the state before they act."""

    tick: float
    ut: float
    mission_time_s: float
    situation: float
    altitude_m: float
    surface_height_m: float
    latitude_deg: float
    longitude_deg: float
    position_world_m: Vec3
    velocity_world_ms: Vec3
    world_from_body: Quat
    rate_body_rad_s: Vec3
    surface_speed_ms: float
    vertical_speed_ms: float
    dynamic_pressure_pa: float
    mach: float
    mass_kg: float
    propellant_kg: float
    throttle: float
    pitch: float
    roll: float
    yaw: float
    right: float
    forward: float
    up: float
    engine_force_body_n: Vec3
    aero_force_body_n: Vec3
    control_torque_body_nm: Vec3


SAMPLE_FIELDS = fields_of(Sample)

_EVENT_FIELDS = {
    "tick": "integer",
    "ut": "number",
    "kind": "string",
    "detail": "string",
    "vessel": "integer",
    "other": "integer",
    "part": "integer",
    "value": "number",  # left out when the event has none
}


def sample_schema() -> bytes:
    """Protobuf, which both Foxglove and PlotJuggler read: every field a double."""
    package, name = SAMPLE_MESSAGE.split(".")
    files = descriptor_pb2.FileDescriptorSet()
    message = files.file.add(name="flybridge.proto", package=package).message_type.add(name=name)
    kinds = descriptor_pb2.FieldDescriptorProto
    for number, field in enumerate(SAMPLE_FIELDS, 1):
        message.field.add(
            name=field, number=number, type=kinds.TYPE_DOUBLE, label=kinds.LABEL_OPTIONAL
        )
    return files.SerializeToString()


def event_schema() -> bytes:
    properties = {name: {"type": kind} for name, kind in _EVENT_FIELDS.items()}
    return json.dumps({"type": "object", "properties": properties}).encode()
