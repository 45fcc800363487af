"""`flybridge fly MISSION`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from flybridge.cli import hosts, options
from flybridge.cli.output import print_json
from flybridge.cli.start_options import Start, with_start
from flybridge.core.console import complain, end_start_up, printable
from flybridge.core.errors import FlybridgeError
from flybridge.missions.catalog import MISSION_NAMES, find_mission

if TYPE_CHECKING:
    from flybridge.lab.fly import Result
    from flybridge.sidecar import Sidecar


@with_start
def fly(
    mission: Annotated[str, Argument(metavar="MISSION", help=f"One of {MISSION_NAMES}.")],
    craft: options.Craft = None,
    save: options.Save = None,
    *,
    start: Start,
    target: Annotated[
        str | None, Option(metavar="LAT,LON", help="Where to land or to put the tower, in degrees.")
    ] = None,
    altitude: options.Altitude = None,
    inclination: options.Inclination = None,
    fit_pins: Annotated[
        bool, Option("--fit-pins", help="Add two catch pins to the craft's booster.")
    ] = False,
    require: options.Require = None,
    seed: options.Seed = None,
    delay: options.Delay = 0,
    ksp: options.Ksp = None,
    skip_unknown: options.SkipUnknown = False,
    game_ranges: options.GameRanges = True,
    terrain: options.Terrain = None,
    sas: options.Sas = False,
    without: options.Without = None,
    game: hosts.Game = None,
    throttle_leases: hosts.ThrottleLeases = False,
    own_services: hosts.OwnServices = False,
    view: options.View = False,
    view_port: options.ViewPort = 8080,
    out: options.Out = Path("flights"),
    json: options.Json = False,
) -> None:
    """Fly a built-in mission with any craft: faster than real time, or in the game."""
    from flybridge.app import App, Scenario
    from flybridge.cli.progress import flight_progress
    from flybridge.cli.second_compiler import second_compiler
    from flybridge.judging.catch import with_pins
    from flybridge.lab.fly import fly as fly_mission
    from flybridge.missions.site import LandingTarget
    from flybridge.view.launch import Viewer

    chosen = find_mission(mission).to_orbit(altitude, inclination)
    place = None if target is None else LandingTarget.parse(target)
    of_scenario: dict[str, Any] = {
        "craft": craft,
        "save": save,
        "skip_unknown": skip_unknown,
        "seed": seed,
        "terrain": terrain,
        **start,
    }
    of_game = {"throttle_leases": throttle_leases, "own_services": own_services}
    of_simulator = {"no_game_ranges": not game_ranges, "fit_pins": fit_pins}
    hosts.refuse_misplaced(game, of_scenario | of_simulator, of_game)

    def open_host() -> AbstractContextManager[App | Sidecar]:
        if game is not None:
            return _open_game(game, without=without or (), ksp=ksp, delay=delay, sas=sas, **of_game)
        scenario = Scenario(ksp=ksp, delay=delay, game_ranges=game_ranges, sas=sas, **of_scenario)
        scenario = scenario.or_craft(chosen.begun(scenario.starts_in_flight).default_craft)
        return App(with_pins(scenario) if fit_pins else scenario, without=without or ())

    with Viewer(view, view_port, live=game is not None) as viewer:
        flush_steps = hosts.flush_steps(view, waits=game is not None)
        compiling = second_compiler() if game is None else nullcontext()
        with compiling, open_host() as app, flight_progress() as progress:
            result = fly_mission(
                app,
                chosen,
                place,
                out,
                progress.show,
                viewer.show,
                flush_steps,
                require or (),
                lambda found: complain(f"note: {found}"),
                progress.begin,
            )
        for warning in result.warnings:
            complain(f"warning: {warning}")
        if json:
            print_json(result.as_json())
        else:
            print(_summary(result), flush=True)
        viewer.linger()
    raise Exit(not result.success)


@contextmanager
def _open_game(game: str, **options: Any) -> Iterator[Sidecar]:
    from flybridge.cli.precompile import compile_ahead
    from flybridge.live.game.address import GameAddress
    from flybridge.sidecar import Sidecar

    address = GameAddress.parse(game)
    with Sidecar(address, **options) as sidecar:
        compile_ahead()
        end_start_up()
        sidecar.advance()
        try:
            with sidecar.interrupted_between_steps():
                yield sidecar
        except RuntimeError as error:  # as the client raises the game's, before anything flies
            raise FlybridgeError(str(error).partition("\n")[0]) from error


def _summary(result: Result) -> str:
    from flybridge.report.story import figure_in_words

    figures = {
        "miss": (result.miss_m, "{:.2f} m"),
        "sink rate": (result.sink_rate_ms, "{:.2f} m/s"),
        "tilt": (math.nan if result.outcome == "orbit" else result.tilt_deg, "{:.1f} deg"),
        "periapsis": (result.periapsis_m / 1e3, "{:.1f} km"),
        "apoapsis": (result.apoapsis_m / 1e3, "{:.1f} km"),
        "highest": (math.nan if result.outcome == "orbit" else result.apogee_m, "{:,.0f} m"),
        "propellant": (result.propellant_kg, "{:,.0f} kg left"),
    }
    in_water = " in water" * (result.splashed and result.outcome in ("landed", "diverted"))
    lines = [result.outcome.capitalize() + in_water + f". {result.reason}".rstrip()]
    lines += [f"Cause ({result.cause}): {result.cause_summary}"] * bool(result.cause)
    shown = {name: form.format(x) for name, (x, form) in figures.items() if not math.isnan(x)}
    shown |= dict(figure_in_words(k, x) for k, x in result.figures.items() if not math.isnan(x))
    shown["time"] = f"{result.sim_s:.0f} s flown in {result.wall_s:.1f} s"
    shown |= {name: path for name in ("log", "report") if (path := getattr(result, name))}
    width = max(map(len, shown)) + 1
    lines += [f"  {name:{width}}{text}" for name, text in shown.items()]
    if len(result.vessels) > 1:
        lines += [each.summary for each in result.vessels]
    return "\n".join(map(printable, lines))
