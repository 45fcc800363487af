"""Stock: what the unmodded game knows and stock kRPC serves badly or not at all."""

from flybridge.runtime.plugin import Plugin
from flybridge.services.stock.service import Stock

PLUGIN = Plugin(
    "Stock",
    "2.1.0.0",
    lambda context: [Stock(context)],
    services=(Stock,),
    needs=("SpaceCenter",),
    listed=False,
)
