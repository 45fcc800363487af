"""Finding plugins by entry point, and checking one before it is built."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from importlib.metadata import entry_points

from flybridge.rpc.declarations import ServiceDeclaration
from flybridge.rpc.scan import scan
from flybridge.runtime.plugin import Plugin

GROUP = "flybridge.plugins"

_VERSION = r"\d+(?:\.\d+)*"
_NEED = re.compile(rf"\s*(\w+)\s*(?:(>=|==|<)\s*({_VERSION}))?\s*")


@dataclass(frozen=True, slots=True)
class Unloadable:
    """An entry point that gave no plugin."""

    name: str
    reason: str


def installed_names() -> list[str]:
    return sorted({entry.name for entry in entry_points(group=GROUP)})


def find_plugins(names: Collection[str]) -> Iterator[Plugin | Unloadable]:
    """Import the installed plugins of those names. Ours come first, so they win a clash."""
    entries = [entry for entry in entry_points(group=GROUP) if entry.name in names]
    entries.sort(key=lambda entry: (not entry.module.startswith("flybridge."), entry.name))
    for entry in entries:
        try:
            plugin = entry.load()
        except (Exception, SystemExit) as error:
            yield Unloadable(entry.name, f"importing {entry.module} raised {error!r}")
            continue
        if not isinstance(plugin, Plugin):
            yield Unloadable(entry.name, f"{entry.value} is not a flybridge.plugin.Plugin")
        elif plugin.name != entry.name:
            yield Unloadable(entry.name, f"name its entry point {plugin.name}, as the plugin is")
        else:
            yield plugin


def examine(plugin: Plugin) -> tuple[dict[type, ServiceDeclaration], list[str]]:
    """The declarations of a plugin's services, and every fault that it has on its own."""
    declarations = {service: scan(service) for service in plugin.services}
    faults = [fault for found in declarations.values() for fault in found.faults]
    if not re.fullmatch(_VERSION, str(plugin.version)):
        faults.append(f"its version {plugin.version!r} must be numbers and dots")
    faults += [
        f"its need {need!r} must be a name, with >=, == or < and a version if need be"
        for need in plugin.needs
        if not _NEED.fullmatch(need)
    ]
    return declarations, faults


def needed_name(need: str) -> str:
    match = _NEED.fullmatch(need)
    return match[1] if match else need


def satisfies(version: str, need: str) -> bool:
    """Whether `version` meets a well-formed need such as "Control>=2.1"."""
    match = _NEED.fullmatch(need)
    if not match or not match[2]:
        return True
    have, want = _numbers(version), _numbers(match[3])
    return {">=": have >= want, "==": have == want, "<": have < want}[match[2]]


def dotted(version: str) -> str:
    """In four parts, as the wire has versions."""
    return ".".join(map(str, _numbers(version)))


def _numbers(version: str) -> tuple[int, ...]:
    return (*map(int, re.findall(r"\d+", str(version))), 0, 0, 0, 0)[:4]
