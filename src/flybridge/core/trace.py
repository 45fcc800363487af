"""Which commit a build came from, and the hash of each file in it.

The build hook runs this file too, before the package is installed: it imports only the standard
library. A wheel carries the answer as `manifest.json`; a checkout works it out when asked.
"""

from __future__ import annotations

import hashlib
import json
import subprocess
from pathlib import Path
from typing import NamedTuple

MANIFEST = "manifest.json"
FORMAT_VERSION = 1
PACKAGE = Path(__file__).resolve().parents[1]


class Trace(NamedTuple):
    git_sha: str  # empty when it is not known
    git_dirty: bool
    source_date: str  # the commit's, ISO 8601
    files: dict[str, str]  # path in the package: sha256

    def to_json(self) -> str:
        files = [{"path": path, "sha256": digest} for path, digest in self.files.items()]
        content = {"format_version": FORMAT_VERSION, **self._asdict(), "files": files}
        return json.dumps(content, indent=1)


def read_trace(package: Path = PACKAGE) -> Trace:
    if not (package / MANIFEST).exists():
        return Trace(*read_commit(package), hash_files(package))
    stored = json.loads((package / MANIFEST).read_text(encoding="utf-8"))
    files = {entry["path"]: entry["sha256"] for entry in stored["files"]}
    return Trace(stored["git_sha"], stored["git_dirty"], stored["source_date"], files)


def read_commit(package: Path = PACKAGE) -> tuple[str, bool, str]:
    """The trace without its files, which a checkout would have to hash."""
    if (package / MANIFEST).exists():
        return read_trace(package)[:3]
    checkout = package.parents[1]
    # Without this test, a copy inside someone else's repository would take that one's commit.
    commit = (checkout / ".git").exists() and _git(checkout, "log", "-1", "--format=%H %cI")
    if not commit:
        return "", True, ""
    sha, date = commit.split()
    return sha, _git(checkout, "status", "--porcelain", "--", "src", "pyproject.toml") != "", date


def hash_files(package: Path = PACKAGE) -> dict[str, str]:
    names = (path.relative_to(package).as_posix() for path in package.rglob("*") if path.is_file())
    return {
        name: hashlib.sha256((package / name).read_bytes()).hexdigest()
        for name in sorted(names)
        if name != MANIFEST and "__pycache__" not in name
    }


def _git(checkout: Path, *arguments: str) -> str | None:
    command = ["git", "--no-optional-locks", "-C", str(checkout), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, check=True, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip()
