"""Bakes seeded random scenes with every kind of body at default settings, and exits with 1 if one breaks an invariant.

Nothing in a scene is driven, so its energy can only fall. Every fifth is also killed, and resumed on other threads.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from cache_readers import MismatchError, need, read_ply
from check_repeats import digest

Table = dict[str, Any]
ASSETS = Path(__file__).resolve().parent.parent / "examples/assets"
GRAVITY = 9.81
FRAMES = 18
# In m: each body starts in a ball of this radius, so that none touches another.
ROOM = 0.1
CLAY_CELL = 0.012
# In m: how far a point may dip into the floor. Clay meets it by a hull that has about one point to a cell.
DIPS = {"cloth": 0.002, "soft": 0.002, "rigid": 0.002, "rod": 0.002, "clay": CLAY_CELL / 3}
FABRICS = ["cotton", "silk", "denim", "wool", "polyester", "yarn", "jersey", "linen", "leather", "paper", "foil"]


def solid(dice: random.Random) -> Table:
    """The keys of a shape that fits into `ROOM`."""
    side = [dice.uniform(0.03, 0.11) for _ in range(3)]
    shapes: list[Table] = [
        {"box": {"size": side}},
        {"sphere": {"radius": side[0] / 2}},
        {"capsule": {"radius": side[0] / 3, "length": side[1]}},
        {"mesh": {"file": str(ASSETS / "pot.obj"), "unit": "mm"}},
    ]
    return {"shape": dice.choice(shapes)}


def cloth(dice: random.Random) -> Table:
    sheet = {"size": [dice.uniform(0.08, 0.14) for _ in range(2)], "cells": [dice.randint(4, 9) for _ in range(2)]}
    table: Table = {"shape": {"sheet": sheet}, "material": dice.choice(FABRICS)}
    if dice.random() < 0.3:
        table["pin"] = [{"region": {"vertices": [0]}}]
    if dice.random() < 0.3:
        table["strength"] = 10 ** dice.uniform(1, 3)
    return table | {"saturation": dice.choice([0, 0, dice.random()])}


def soft(dice: random.Random) -> Table:
    table = solid(dice) | {"material": dice.choice(["jelly", "jelly", "flesh", "foam", "sponge"]), "cell": 0.025}
    return table | dice.choice([{}, {}, {"strength": 10 ** dice.uniform(3.5, 5)}, {"yield_stress": 5e3}])


def rigid(dice: random.Random) -> Table:
    shape = dice.choice([solid(dice), solid(dice), {"shape": {"bucket": {"radius": 0.05, "height": 0.08}}}])
    spin = [dice.uniform(-300, 300) for _ in range(3)]
    return shape | {"mass": 10 ** dice.uniform(-2, 0.7), "bounce": dice.choice([0, dice.random()]), "spin": spin}


def rod(dice: random.Random) -> Table:
    curve = [[along, dice.uniform(-0.03, 0.03), dice.uniform(-0.03, 0.03)] for along in (-0.08, -0.03, 0.03, 0.08)]
    table: Table = {"shape": {"curve": curve}, "radius": dice.uniform(0.002, 0.005), "fibres": dice.choice([1, 100])}
    return table | dice.choice([{}, {}, {"pin": [{"region": {"vertices": [0]}}]}, {"strength": 1e6}])


def clay(dice: random.Random) -> Table:
    material = dice.choice(["flour", "earthenware", "porcelain", "mud"])
    return solid(dice) | {"material": material, "moisture": dice.choice([0, 1, dice.random()]), "cell": CLAY_CELL}


def scene(seed: int) -> Table:
    """One body of each kind, in a random order, falls on a floor and on the others while liquid is poured."""
    dice, kinds = random.Random(seed), [cloth, soft, rigid, rod, clay]
    dice.shuffle(kinds)
    tables: Table = {"world": {"fps": 30, "duration": FRAMES / 30, "seed": seed}, "collider": [{"shape": "plane"}]}
    for level, kind in enumerate(kinds):
        position = [dice.uniform(-0.04, 0.04), (2.1 * level + 1.1) * ROOM, dice.uniform(-0.04, 0.04)]
        body = {"name": kind.__name__, "position": position, "rotation": [dice.uniform(0, 360) for _ in range(3)]}
        tables[kind.__name__] = [body | kind(dice)]
    if dice.random() < 0.3:
        place = [sum(pair) for pair in zip(tables["rigid"][0]["position"], [0.05, 0, 0], strict=True)]
        tables["joint"] = [{"body": "rigid", "position": place, "kind": {"hinge": {"axis": [0, 0, 1]}}}]
    liquid = dice.choice(["water", "wine", "blood", "mud"])
    tables["pour"] = [{"liquid": liquid, "position": [0, 0.3, 0], "volume": 10 ** dice.uniform(-6, -4.5), "end": 0.5}]
    return tables


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


def check_motion(out: Path) -> None:
    report = json.loads((out / "report.json").read_bytes())
    energies = []
    for frame in report["frames"]:
        ledger, energy = frame["liquid"], 0.0
        kept = sum(ledger[key] for key in ("held", "free", "evaporated", "lost"))
        need(abs(kept - ledger["supplied"]) < 1e-9, f"liquid is missing in frame {frame['frame']}")
        for name, status in frame["bodies"].items():
            body = read_ply(out / f"ply/{name}.{frame['frame']:04}.ply")
            velocities = np.stack([body.columns[f"v{axis}"] for axis in "xyz"], axis=1)
            heights, start = body.points[:, 1], report["frames"][0]["bodies"][name]["mass"]
            need(np.isfinite(body.points + velocities).all(), f"`{name}` is not finite in frame {frame['frame']}")
            need(-heights.min() < DIPS[name], f"`{name}` is {-heights.min():.4f} m deep in frame {frame['frame']}")
            need(abs(status["mass"] / start - 1) < 1e-6, f"`{name}` has changed its mass in frame {frame['frame']}")
            # The mass is taken to be in the vertices, which overrates a spin and a wobble: hence the margin below.
            mean = np.average(GRAVITY * heights + (velocities**2).sum(axis=1) / 2, weights=body.columns.get("mass"))
            energy += start * float(mean)
        energies.append(energy)
    need(max(energies) < 1.5 * energies[0], f"its energy rises {max(energies) / energies[0]:.2f} times")


def check(slake: str, seed: int, folder: Path) -> None:
    file, whole, resumed = folder / f"{seed}.toml", folder / "whole", folder / "resumed"
    file.write_text("".join(f"{key} = {toml(value)}\n" for key, value in scene(seed).items()))
    command = [slake, "run", str(file), "--format", "usd,ply", "--no-preview", "--resume", "--out"]

    def bake(out: Path, threads: int) -> None:
        done = subprocess.run([*command, str(out), f"--threads={threads}"], capture_output=True, text=True, check=False)
        need(done.returncode == 0, done.stderr.strip())

    bake(whole, 1)
    check_motion(whole)
    if seed % 5:
        return
    last = resumed / f"ply/cloth.{seed % FRAMES:04}.ply"
    doomed = [*command, str(resumed), "--threads=1"]
    with subprocess.Popen(doomed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not last.exists():
            time.sleep(0.002)
        run.kill()
    bake(resumed, 2)
    need(digest(resumed) == digest(whole), "it differs after a kill and `--resume`")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slake", help="the command that bakes")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="how many scenes")
    parser.add_argument("--keep", type=Path, default=Path(), help="the folder in which scenes that fail are left")
    arguments = parser.parse_args()
    arguments.keep.mkdir(parents=True, exist_ok=True)
    failures = 0
    for seed in range(arguments.first, arguments.first + arguments.count):
        with tempfile.TemporaryDirectory() as scratch:
            try:
                check(arguments.slake, seed, Path(scratch))
            except MismatchError as fault:
                failures += 1
                kept = arguments.keep / f"{seed}.toml"
                kept.write_bytes((Path(scratch) / kept.name).read_bytes())
                print(f"{kept}: {fault}", flush=True)
    print(f"{failures} of {arguments.count} failed")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
