"""Ident: the identifiers that stock kRPC holds and does not publish."""

from flybridge.runtime.plugin import Plugin
from flybridge.services.ident.service import Ident

PLUGIN = Plugin(
    "Ident", "2.1.0.0", lambda context: [Ident()], services=(Ident,), needs=("SpaceCenter",)
)
