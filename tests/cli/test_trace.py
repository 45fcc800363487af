"""Builds say where they came from, and `flybridge check` holds a server to that."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.command import flybridge, serving

ROOT = Path(__file__).parents[2]
SHIPPED = (
    "src",
    "pyproject.toml",
    "hatch_build.py",
    "README.md",
    "LICENSE",
    "NOTICE",
    ".gitignore",
)


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def build(folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return next((folder / "dist").glob("*.whl"))


def manifest(wheel):
    return json.loads(zipfile.ZipFile(wheel).read("flybridge/manifest.json"))


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    if shutil.which("git") is None:
        pytest.skip("needs git")
    folder = tmp_path_factory.mktemp("checkout")
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "test")
    return folder


def test_two_builds_of_one_commit_are_the_same_bytes_and_a_changed_one_is_dirty(checkout, tmp_path):
    git(tmp_path, "clone", str(checkout), "clone")
    wheel = build(checkout)
    assert wheel.read_bytes() == build(tmp_path / "clone").read_bytes()

    stamp, archive = manifest(wheel), zipfile.ZipFile(wheel)
    assert (stamp["git_sha"], stamp["git_dirty"]) == (
        git(checkout, "rev-parse", "@").strip(),
        False,
    )
    assert {f"flybridge/{each['path']}": each["sha256"] for each in stamp["files"]} == {
        name: hashlib.sha256(archive.read(name)).hexdigest()
        for name in archive.namelist()
        if name.startswith("flybridge/") and name != "flybridge/manifest.json"
    }
    (tmp_path / "clone" / "src" / "flybridge" / "py.typed").write_text("changed")
    assert manifest(build(tmp_path / "clone"))["git_dirty"]


def test_check_passes_on_its_own_build_and_names_what_differs(checkout, tmp_path):
    zipfile.ZipFile(build(checkout)).extractall(tmp_path / "site")
    wheel = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    with serving(**wheel) as server:
        ports = ("--rpc-port", server.rpc_port, "--stream-port", server.stream_port)
        done = flybridge("check", *ports, **wheel)
        assert done.returncode == 0, done.stdout

        another_build = flybridge("check", *ports, "--json", cwd=tmp_path)
        failed = [each for each in json.loads(another_build.stdout)["checks"] if not each["ok"]]
        assert (another_build.returncode, [each["subject"] for each in failed]) == (1, ["build"])

        (tmp_path / "site" / "flybridge" / "py.typed").write_text("changed")
        done = flybridge("check", *ports, **wheel)
        assert (done.returncode, "py.typed" in done.stdout) == (1, True)


def test_check_says_when_no_server_answers(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        done = flybridge("check", "--rpc-port", port, "--stream-port", port, cwd=tmp_path)
    assert (done.returncode, "flybridge serve" in done.stderr) == (1, True)
