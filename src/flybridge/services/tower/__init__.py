"""Tower and TowerSite: placing catch towers, and tools for their hinges and for tests."""

from flybridge.core.wire.tower import LAYOUTS
from flybridge.runtime.plugin import Context, Plugin
from flybridge.services.tower.service import Tower
from flybridge.services.tower.site_service import TowerSite
from flybridge.services.tower.works import Works


def _build(context: Context) -> list[object]:
    works = Works(context)
    return [Tower(works), TowerSite(works)]


PLUGIN = Plugin(
    "Tower",
    "2.1.0.0",
    _build,
    services=(Tower, TowerSite),
    needs=("SpaceCenter",),
    layouts=LAYOUTS,
    listed=False,
)
