"""FMRS: going back in time to fly a dropped stage."""

from flybridge.core.wire.fmrs import DROPPED_STAGES
from flybridge.runtime.plugin import Plugin
from flybridge.services.fmrs.service import FMRS

PLUGIN = Plugin(
    "FMRS", "2.1.0.0", lambda context: [FMRS(context)], services=(FMRS,), layouts=(DROPPED_STAGES,)
)
