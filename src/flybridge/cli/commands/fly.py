"""`flybridge fly MISSION`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from flybridge.cli import options
from flybridge.cli.output import print_json
from flybridge.lab.console import complain

if TYPE_CHECKING:
    from flybridge.lab.fly import Result


def fly(
    mission: Annotated[str, Argument(metavar="MISSION", help="hop, orbit, land or catch.")],
    craft: options.Craft = None,
    target: Annotated[
        str | None, Option(metavar="LAT,LON", help="Where to land or to put the tower, in degrees.")
    ] = None,
    fit_pins: Annotated[
        bool, Option("--fit-pins", help="Add two catch pins to the craft's booster.")
    ] = False,
    seed: options.Seed = None,
    delay: options.Delay = 0,
    ksp: options.Ksp = None,
    skip_unknown: options.SkipUnknown = False,
    terrain: options.Terrain = None,
    without: options.Without = None,
    out: options.Out = Path("flights"),
    json: options.Json = False,
) -> None:
    """Fly a built-in mission with any craft, many times faster than real time."""
    from dataclasses import asdict

    from flybridge.app import App, Scenario
    from flybridge.cli.progress import flight_progress
    from flybridge.lab.catch_judge import with_pins
    from flybridge.lab.fly import fly as fly_mission
    from flybridge.missions.catalog import find_mission
    from flybridge.missions.site import Target

    chosen = find_mission(mission)
    place = None if target is None else Target.parse(target)
    scenario = Scenario(
        craft=craft or chosen.default_craft,
        ksp=ksp,
        skip_unknown=skip_unknown,
        delay=delay,
        seed=seed,
        terrain=terrain,
    )
    if fit_pins:
        scenario = with_pins(scenario)
    with App(scenario, without=without or ()) as app, flight_progress() as progress:
        result = fly_mission(app, chosen, place, out, progress)
    for warning in result.warnings:
        complain(f"warning: {warning}")
    if json:
        print_json(asdict(result))
    else:
        print(_summary(result))
    raise Exit(not result.success)


def _summary(result: Result) -> str:
    figures = {
        "miss": (result.miss_m, "{:.2f} m"),
        "sink rate": (result.sink_rate_ms, "{:.2f} m/s"),
        "sideways": (result.sideways_ms, "{:.2f} m/s"),
        "roll": (result.roll_deg, "{:.1f} deg"),
        "tilt": (math.nan if result.outcome == "orbit" else result.tilt_deg, "{:.1f} deg"),
        "periapsis": (result.periapsis_m / 1e3, "{:.1f} km"),
        "apoapsis": (result.apoapsis_m / 1e3, "{:.1f} km"),
        "highest": (math.nan if result.outcome == "orbit" else result.apogee_m, "{:,.0f} m"),
        "propellant": (result.propellant_kg, "{:,.0f} kg left"),
        "upper": (result.upper_periapsis_m / 1e3, "in orbit, periapsis {:.1f} km"),
    }
    lines = [result.outcome.capitalize() + f". {result.reason}".rstrip()]
    lines += [
        f"  {name:11}{form.format(value)}"
        for name, (value, form) in figures.items()
        if not math.isnan(value)
    ]
    lines.append(f"  {'time':11}{result.sim_s:.0f} s flown in {result.wall_s:.1f} s")
    return "\n".join([*lines, f"  {'log':11}{result.log}"])
