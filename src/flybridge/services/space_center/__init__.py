"""kRPC's own SpaceCenter service, on the simulator."""

from flybridge.services.space_center.service import PLUGIN

__all__ = ["PLUGIN"]
