"""A measured fabric, put through its laboratory's own strip tests."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cache_readers import Array

from .case import Case, Series
from .lab import Lab

CELL_STIFFNESS = 2e4
"""Of the load cell, in N/m. It is a second cloth, which is sewn to the strip's end and keeps that wide as a clamp does."""
CELL_LENGTH = 0.01
CELLS = (12, 20)


def recorded(test: Any, way: str) -> tuple[Array, Array]:
    """Rising strains and tensions in N/m: "out" as each was first reached, and "back" from the greatest."""
    passes = test["samplesTree"]
    distance, grams = np.reshape(np.concatenate(passes[::2] if way == "out" else passes[-1:]), (-1, 2)).T
    distance, grams = (distance, grams) if way == "out" else (distance[::-1], grams[::-1])
    is_new = grams == np.maximum.accumulate(grams)
    return distance[is_new] / test["length"] - 1, grams[is_new] * 0.980665 / test["width"]


def pulled(lab: Lab, test: Any, warp: float) -> list[tuple[Array, Array]]:
    """The same as slake gives them, out and back, for a strip whose `warp` is so many degrees off its length."""
    length, width = test["length"] / 100, test["width"] / 100
    travel = length * recorded(test, "out")[0].max() * 1.05
    end, seam = (
        length / 2 + CELL_LENGTH,
        f"{{ min = [-1, -1, {length / 2 - 1e-5}], max = [1, 1, {length / 2 + 1e-5}] }}",
    )
    bake = lab.bake(f"""
        world = {{ duration = 2, fps = 40, drag = 20, gravity = [0, 0, 0] }}
        air.density = 0
        seam = [{{ duration = 0.02, from = {{ cloth = "body", region.box = {seam} }}, to = {{ cloth = "cell", region.box = {seam} }} }}]
        [[cloth]]
        name = "body"
        {lab.sheet((width, length), CELLS, warp=warp, chequered=True)}
        fabric = {json.dumps(str(lab.fabric))}
        self_collision = false
        thickness = 1e-5
        pin = [{{ region.box = {{ min = [-1, -1, -1], max = [1, 1, {1e-5 - length / 2}] }} }}]
        [[cloth]]
        name = "cell"
        shape.sheet = {{ size = [{width}, {CELL_LENGTH}], cells = [{CELLS[0]}, 2] }}
        position = [0, 0, {end - CELL_LENGTH / 2}]
        density = 1
        bending = 0.01
        stretch = {CELL_STIFFNESS}
        shear = {CELL_STIFFNESS / 2}
        self_collision = false
        thickness = 1e-5
        [[cloth.pin]]
        region.box = {{ min = [-1, -1, {end - 1e-5}], max = [1, 1, 1] }}
        motion = [{{ time = 0.1 }}, {{ time = 1, translate = [0, 0, {travel}] }}, {{ time = 2 }}]
    """)
    frames = range(len(bake.times))
    strain, cell_strain = (
        np.array(
            [np.diff(bake.points(frame, body)[:, 2].reshape(-1, CELLS[0] + 1).mean(axis=1)).sum() for frame in frames]
        )
        / size
        - 1
        for body, size in (("body", length), ("cell", CELL_LENGTH))
    )
    passes = (slice(None, 41), slice(None, 39, -1))
    return [(strain[part], np.maximum.accumulate(CELL_STIFFNESS * cell_strain[part])) for part in passes]


def cases(lab: Lab) -> Iterator[Case]:
    """In the order of the page."""
    if lab.fabric is None:
        return
    raw = json.loads(lab.fabric.read_bytes())["raw_data"]
    for key, title, warp in [("L", "Warp", 0), ("W", "Weft", 90), ("B", "Bias", 45)]:
        tensions, series = np.array([5, 10, 20, 35, 50, 70, 90]), []
        for label, (strain, tension) in zip(("out", "back"), pulled(lab, raw[key]["S2"], warp)):
            lab_strain, lab_tension = recorded(raw[key]["S2"], label)
            curve = partial(np.interp, xp=lab_tension, fp=100 * lab_strain)
            series.append(Series(label, tensions, 100 * np.interp(tensions, tension, strain), curve))
        axes = ("tension, N/m", "strain, %")
        yield Case(title, f"The test `{key}.S2`", axes, series, 0.25 if key == "B" else 0.15, from_zero=True)
