"""Bridge: the core's clock, registries, events and jobs, on the wire."""

from flybridge.core.wire.bridge import LAYOUTS
from flybridge.runtime.plugin import Plugin
from flybridge.services.bridge.service import VERSION, Bridge

PLUGIN = Plugin(
    "Bridge",
    VERSION,
    lambda context: [Bridge(context)],
    services=(Bridge,),
    layouts=LAYOUTS,
    listed=False,
)
