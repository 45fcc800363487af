"""`flybridge scan [PLUGIN ...]`."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Exit


def scan(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[PLUGIN]...", help="By default, all that are installed."),
    ] = None,
) -> None:
    """List every fault that would keep a plugin from loading."""
    import logging

    from flybridge.app import App, check_plugin_names

    wanted = check_plugin_names(names or ())
    logging.getLogger("flybridge.plugins").disabled = True  # the faults are printed below
    with App() as app:
        slots = [slot for slot in app.runtime.plugins.slots if not wanted or slot.name in wanted]
        for slot in slots:
            print(f"{slot.name}: {'left out' if slot.faults else 'ok'}")
            for fault in slot.faults:
                print(f"  {fault}")
    raise Exit(any(slot.faults for slot in slots))
