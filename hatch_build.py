"""Stamps a wheel or source archive with its commit and the hashes of its files."""

from __future__ import annotations

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class TraceHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        package = Path(self.root, "src", "flybridge")
        trace = runpy.run_path(str(package / "core" / "trace.py"))
        # An editable install reads the checkout, and a source archive is stamped already.
        if version == "editable" or (package / trace["MANIFEST"]).exists():
            return
        manifest = Path(self._folder.name, trace["MANIFEST"])
        manifest.write_bytes(trace["read_trace"](package).to_json().encode())
        folder = "flybridge" if self.target_name == "wheel" else "src/flybridge"
        build_data["force_include"][str(manifest)] = f"{folder}/{manifest.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
