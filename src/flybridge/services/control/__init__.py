"""Control: leases on actuators, atomic command frames, and the attitude loop."""

from flybridge.core.wire import control, control_attitude
from flybridge.core.wire.control_bits import BIT_SETS
from flybridge.core.wire.history import HISTORY
from flybridge.runtime.plugin import Plugin
from flybridge.services.control.service import Control

PLUGIN = Plugin(
    "Control",
    "2.1.0.0",
    lambda context: [Control(context)],
    services=(Control,),
    after=("SAS",),
    layouts=(HISTORY, *control.LAYOUTS, *control_attitude.LAYOUTS),
    bit_sets=BIT_SETS,
)
