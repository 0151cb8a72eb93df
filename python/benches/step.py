"""Compares stepping from Python with `slake run`, on a sheet of 128 x 128 vertices. Exits with 1 above 5%.

Times on a shared host swing, so the two take turns, and each frame keeps its best time.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import slake

SCENE = Path(__file__).parents[2] / "crates/slake-bench/scenes/hang.toml"
MOST = 1.05


def from_command(program: Path, threads: int) -> list[float]:
    """Each frame's `step_ms`, which leaves out all writing."""
    with tempfile.TemporaryDirectory() as out:
        flags = ["--out", out, "--format", "none", "--no-preview", "--threads", str(threads)]
        subprocess.run([str(program), "run", str(SCENE), *flags], check=True, capture_output=True)
        return [frame["step_ms"] for frame in json.loads(Path(out, "report.json").read_text())["frames"][1:]]


def from_python(threads: int, *, is_read: bool) -> list[float]:
    """Each frame's time in ms, for the whole call."""
    world, times = slake.load(SCENE, threads=threads), []
    for _ in range(world.scene.frames):
        began = time.perf_counter()
        world.step()
        if is_read:
            _ = world["sheet"].positions
        times.append(1e3 * (time.perf_counter() - began))
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the compiled command, built with the wheel's profile")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    threads = arguments.threads
    rounds = [
        [from_command(arguments.program, threads), *(from_python(threads, is_read=read) for read in (False, True))]
        for _ in range(arguments.rounds)
    ]
    command, stepping, reading = np.min(rounds, axis=0).mean(axis=1)
    for label, ms in [("slake run", command), ("step()", stepping), ("step() and positions", reading)]:
        print(f"{label:22}{ms:7.2f} ms a frame  {ms / command - 1:+.1%}")
    return int(stepping > MOST * command)


if __name__ == "__main__":
    sys.exit(main())
