"""Sculpted clay: a tool leaves its own shape, and clay only moves."""

from collections.abc import Iterator

import numpy as np

from cache_readers import Array

from .case import Case, Series
from .lab import Bake, Lab, volume

RADIUS = 10
"""Of the tool. Lengths here are in mm."""


def sculpted(lab: Lab, path: list[tuple[float, float, float]], cell: float = 1) -> Bake:
    """A block whose top is at y = 0, and a ball whose lowest point passes a place in each second."""
    keys = (f"{{ time = {time}, translate = {[it / 1e3 for it in place]} }}" for time, place in enumerate(path, 1))
    block = f'shape.box.size = [0.06, 0.02, 0.06]\nposition = [0, -0.01, 0]\ncell = {cell / 1e3}\nbase = "bonded"'
    ball = f"shape.sphere.radius = {RADIUS / 1e3}\nposition = [0, {RADIUS / 1e3}, 0]\nmotion = [{', '.join(keys)}]"
    world = f"duration = {len(path)}, fps = 5"
    return lab.bake(f'world = {{ {world} }}\n[[clay]]\nname = "body"\n{block}\n[[tool]]\n{ball}\n', "obj")


def cap(depth: Array) -> Array:
    """The volume of the ball that is sunk so deep."""
    return np.asarray(np.pi * depth**2 * (3 * RADIUS - depth) / 3)


def dent(lab: Lab) -> Iterator[Case]:
    depths = [3, 5, 7]
    ends = {cell: [sculpted(lab, [(0, -depth, 0)] * 2, cell).mesh() for depth in depths] for cell in (1, 0.5)}
    x, y, z = 1e3 * ends[1][-1].points.astype(float).T
    cut = (abs(z) < 0.8) & (abs(x) < 8) & (y > -15)
    series = [Series("slake", np.hypot(x, z)[cut] * np.sign(x[cut]), -y[cut], lambda r: np.sqrt(RADIUS**2 - r**2) - 3)]
    axes = ("distance from the middle, mm", "depth, mm")
    yield Case("Dent of a ball", "The ball's own shape", axes, series, 0.05, from_zero=True)
    for cell, meshes in ends.items():
        series = [Series("slake", depths, [1e9 * volume(mesh, above=0) for mesh in meshes], cap)]
        # A dent is a quarter of a cell too shallow all over. That matters most in the smallest.
        bound = round(float(cell / 4 * 2 * np.pi * RADIUS * depths[0] / cap(np.array(depths[0]))), 2)
        formula = "Holds what the ball displaced, π d² (3r − d) / 3"
        yield Case(f"Its rim, in {cell} mm cells", formula, ("depth d, mm", "volume, mm³"), series, bound)


def strokes(lab: Lab) -> Case:
    random = np.random.RandomState(1)
    bake = sculpted(lab, [(random.uniform(-20, 20), random.uniform(-8, -2), random.uniform(-20, 20)) for _ in range(8)])
    found = [1e6 * volume(bake.mesh(frame)) for frame in range(0, len(bake.times), 5)]
    series = [Series("slake", range(len(found)), found, lambda _: 6 * 2 * 6)]
    return Case("Random strokes", "The volume in the surface is the block's", ("strokes", "volume, cm³"), series, 0.01)


def cases(lab: Lab) -> Iterator[Case]:
    """In the order of the page."""
    yield from dent(lab)
    yield strokes(lab)
