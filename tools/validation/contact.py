"""Contact: friction, thickness and momentum."""

from collections.abc import Iterator

import numpy as np

from cache_readers import Array

from .case import Case, G, Series
from .lab import Lab

FABRIC = "stretch = 200\nshear = 100\nbending = 1e-4\nthickness = 0.002\nstrength = inf"
FLOOR = '[[collider]]\nshape = "plane"'


def square(name: str, side: float, cells: int, keys: str) -> str:
    """A level cloth, 2 mm thick."""
    shape = f"shape.sheet = {{ size = [{side}, {side}], cells = [{cells}, {cells}] }}"
    return f'[[cloth]]\nname = "{name}"\n{shape}\n{FABRIC}\n{keys}\n'


def slope(lab: Lab) -> Case:
    jelly = '[[soft]]\nname = "body"\nshape.box.size = [0.1, 0.04, 0.1]\nposition = [0, 0.02, 0]\ncell = 0.02\n'
    ramp = square("ramp", 2, 8, "position = [0, -0.001, 0]\npin = [{}]")
    patch = square("body", 0.1, 4, "position = [0, 0.001, 0]")
    pairs = {
        "cloth on a plane": patch + FLOOR,
        "cloth on cloth": patch + ramp,
        "jelly on a plane": f"{jelly}young = 3e5\npoisson = 0.3\ndamping = 2\n{FLOOR}",
    }
    angles, series = [10, 20, 26, 30, 35, 40], []

    def exact(angle: Array) -> Array:
        return np.asarray(np.maximum(G * (np.sin(np.radians(angle)) - 0.5 * np.cos(np.radians(angle))), 0))

    for label, bodies in pairs.items():
        found = []
        for angle in np.radians(angles):
            gravity = f"[{G * np.sin(angle)}, {-G * np.cos(angle)}, 0]"
            bake = lab.bake(f"world = {{ duration = 0.6, fps = 10, gravity = {gravity} }}\nair.density = 0\n{bodies}")
            early, middle, late = (bake.points(frame)[:, 0].mean() for frame in (2, 4, 6))
            found.append((early - 2 * middle + late) / 0.2**2)
        series.append(Series(label, angles, found, exact))
    formula = "Holds, or slides at g (sin θ − μ cos θ)"
    return Case("Slope, μ = 0.5", formula, ("slope, deg", "acceleration, m/s²"), series, 0.02, from_zero=True)


def stack(lab: Lab) -> Case:
    layers = range(1, 6)
    placed = (f"position = [0, {0.004 * layer - 0.002}, 0]\nrotation = [0, {0.7 * layer}, 0]" for layer in layers)
    sheets = "".join(square(f"layer{layer}", 0.1, 4, keys) for layer, keys in zip(layers, placed, strict=True))
    bake = lab.bake(f"world = {{ duration = 1, fps = 10 }}\nair.density = 0\n{sheets}{FLOOR}")
    heights = [1e3 * bake.points(body=f"layer{layer}")[12, 1] for layer in layers]
    series = [Series("slake", layers, heights, lambda layer: 2 * (layer - 0.5))]
    return Case("Stack of sheets", "Layer n rests (n − ½) thicknesses up", ("layer", "height, mm"), series, 0.03)


def collision(lab: Lab) -> Case:
    speeds, found = [0.5, 2, 6, 20, 40], []
    for speed in speeds:
        keys = f"position = [0.02, 0.1, 0]\nrotation = [25, 30, 0]\nvelocity = [0, {-speed}, 0]"
        sheets = square("struck", 0.3, 10, "") + square("thrown", 0.15, 7, keys)
        bake = lab.bake(f"world = {{ duration = 0.5, fps = 10, gravity = [0, 0, 0] }}\nair.density = 0\n{sheets}")
        struck, thrown = (bake.mesh(body=name).columns for name in ("struck", "thrown"))
        gained, kept = (-float(sheet["mass"] @ sheet["vy"]) for sheet in (struck, thrown))
        # A throw that passed through would keep its momentum too.
        found.append(1e3 * (gained + kept) if gained > 0.1 * kept else np.nan)
    series = [Series("slake", speeds, found, lambda speed: 1e3 * 0.15 * 0.15**2 * speed)]
    axes = ("speed of the throw, m/s", "momentum after, g m/s")
    return Case("Sheet thrown at a sheet", "Momentum is kept", axes, series, 0.001)


def cases(lab: Lab) -> Iterator[Case]:
    """In the order of the page."""
    return (case(lab) for case in (slope, stack, collision))
