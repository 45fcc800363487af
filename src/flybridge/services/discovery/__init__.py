"""Discovery: what the plugins declare, and which modules the vessel carries."""

from flybridge.runtime.plugin import Plugin
from flybridge.services.discovery.service import Discovery

PLUGIN = Plugin(
    "Discovery",
    "2.1.0.0",
    lambda context: [Discovery(context.runtime)],
    services=(Discovery,),
    listed=False,
)
