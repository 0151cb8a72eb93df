import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

Command = Callable[..., subprocess.CompletedProcess[str]]

# A shell starts a background job with Ctrl-C ignored, and the tests that press it would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

FLAG = """
[world]
duration = 0.4
fps = 30

[air]
wind = [20, 0, 0]

[[cloth]]
name = "flag"
shape.sheet = { size = [1, 0.6], cells = [10, 6] }
rotation = [80, 0, 0]
stretch = 400
strength = 15
critical_distance = 0.2  # as coarse as its mesh
self_collision = false

[[cloth.pin]]
region.box = { min = [-1, -1, -1], max = [-0.49, 1, 1] }
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Every test runs in an empty folder outside the checkout."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def flag(tmp_path: Path) -> Path:
    """The file of a small flag that tears."""
    path = tmp_path / "flag.toml"
    path.write_text(FLAG)
    return path


@pytest.fixture
def program() -> Path:
    return Path(sys.executable).with_name("slake")


@pytest.fixture
def command(program: Path) -> Command:
    def run(*words: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run([program, *map(str, words)], check=False, capture_output=True, text=True, timeout=100)

    return run
