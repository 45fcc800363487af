"""Names and types for what a server of Control, Telemetry and Bridge sends. See docs/client.md."""

from flybridge.client.attitude import Attitude
from flybridge.client.decoder import Decoder
from flybridge.client.events import Event, Events
from flybridge.client.frames import (
    AeroActuatorFrame,
    AttitudeFrame,
    Contact,
    DynamicsFrame,
    ExtFrame,
    LegsGeometry,
)
from flybridge.client.history import History
from flybridge.client.tables import table
from flybridge.client.telemetry import Telemetry

__all__ = [
    "AeroActuatorFrame",
    "Attitude",
    "AttitudeFrame",
    "Contact",
    "Decoder",
    "DynamicsFrame",
    "Event",
    "Events",
    "ExtFrame",
    "History",
    "LegsGeometry",
    "Telemetry",
    "table",
]
