"""Drying clay: its moisture, its shrinkage and its first crack."""

from collections.abc import Callable, Iterator

import numpy as np

from cache_readers import Array

from .case import Case, Series
from .lab import Lab, volume

EVENLY = "diffusivity = 1e-4\nevaporation = 1e-6"
"""Keeps moisture all but even throughout."""


def scene(clay: str, seconds: float, frames: int) -> str:
    """One lump in 2 mm cells, which dries in dry air for so long."""
    world = f"duration = 1, fps = {frames}, time_lapse = {seconds}"
    return f'world = {{ {world} }}\nair.humidity = 0\n[[clay]]\nname = "body"\ncell = 0.002\n{clay}\n'


def cube_series(fourier: Array, biot: float = 4) -> Array:
    """The mean moisture of a cube: that of a slab, cubed."""
    roots = turns = np.arange(50) * np.pi
    for _ in range(100):
        roots = turns + np.arctan2(biot, roots)
    weights = 2 * biot**2 / (roots**2 * (roots**2 + biot**2 + biot))
    return np.asarray((np.exp(-np.outer(fourier, roots**2)) @ weights) ** 3)


def ball_series(fourier: Array) -> Array:
    """The mean moisture of a ball at a Biot number of 1."""
    roots = (np.arange(50) + 0.5) * np.pi
    return np.asarray(np.exp(-np.outer(fourier, roots**2)) @ (6 / roots**4))


def moisture(lab: Lab) -> Case:
    def dried(label: str, shape: str, radius: float, biot: float, exact: Callable[[Array], Array]) -> Series:
        clay = f"{shape}\ndiffusivity = 1e-8\nevaporation = {biot * 1e-8 / radius}\nfailure_strain = inf"
        bake = lab.bake(scene(clay, 0.5 * radius**2 / 1e-8, 10), "none")
        return Series(label, 0.5 * bake.times, bake.figure("moisture"), exact)

    series = [
        dried("4 cm cube, Biot 4", "shape.box.size = [0.04, 0.04, 0.04]", 0.02, 4, cube_series),
        dried("2.4 cm ball, Biot 1", "shape.sphere.radius = 0.012", 0.012, 1, ball_series),
    ]
    axes = ("Fourier number D t / r²", "mean moisture")
    return Case("Drying", "The series solutions of diffusion", axes, series, 0.01, from_zero=True)


def shrinkage(lab: Lab) -> Case:
    bake = lab.bake(scene(f"shape.sphere.radius = 0.008\n{EVENLY}\nshrinkage = 0.1", 8000, 8), "obj")
    found = np.array([volume(bake.mesh(frame)) for frame in range(len(bake.times))])
    series = [Series("slake", bake.figure("moisture"), found / found[0], lambda wet: (1 - 0.1 * (1 - wet)) ** 3)]
    formula = "Its volume is (1 − `shrinkage` (1 − moisture))³"
    return Case("Ball that dries evenly", formula, ("moisture", "volume over the first"), series, 0.002)


def first_crack(lab: Lab) -> Case:
    strains, found = [0.01, 0.02, 0.03], []
    for strain in strains:
        layer = f'shape.box.size = [0.07, 0.004, 0.07]\nbase = "bonded"\nshrinkage = 0.08\nfailure_strain = {strain}'
        bake = lab.bake(scene(f"{layer}\n{EVENLY}", 70000 * strain, 40), "none")
        wet = np.interp(bake.figure("first_crack")[-1], bake.figure("drying_time"), bake.figure("moisture"))
        found.append(0.08 * (1 - wet))
    series = [Series("slake", strains, found, lambda strain: strain)]
    formula = "Cracks once it has shrunk by its `failure_strain`"
    return Case("Bonded layer", formula, ("failure strain", "shrinkage at the first crack"), series, 0.25)


def cases(lab: Lab) -> Iterator[Case]:
    """In the order of the page."""
    return (case(lab) for case in (moisture, shrinkage, first_crack))
