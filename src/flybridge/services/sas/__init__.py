"""SAS and the AutoPilot's steering: one link of the fly-by-wire chain, for every loaded vessel."""

from __future__ import annotations

from flybridge.runtime.plugin import Context, Link, Phase, Plugin
from flybridge.services.sas.steering import Steering


def _build(context: Context) -> list[object]:
    steering = context.shared = Steering(context.host)
    context.on(Phase.CONTROL, steering.step, Link.AUTOPILOT)
    context.on(Phase.RESET, steering.reset)
    return []


PLUGIN = Plugin("SAS", "0.7.0", _build, listed=False)
