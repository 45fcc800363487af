"""Trajectories: where a vessel will come down."""

from flybridge.runtime.plugin import Plugin
from flybridge.services.trajectories.service import Trajectories

PLUGIN = Plugin(
    "Trajectories", "2.1.0.0", lambda context: [Trajectories(context)], services=(Trajectories,)
)
