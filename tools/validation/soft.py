"""Soft bodies: their stiffness and their mass."""

from collections.abc import Iterator

import numpy as np

from cache_readers import Array

from .case import Case, G, Series
from .lab import Lab, mean_by

DENSITY = 1000


def scene(world: str, soft: str) -> str:
    """One soft body."""
    return f'world = {{ fps = 10, {world} }}\n[[soft]]\nname = "body"\n{soft}\n'


def bar(lab: Lab) -> Iterator[Case]:
    ratios, young, stretches, narrowings = [0, 0.15, 0.3, 0.499], 3e5, [], []
    for ratio in ratios:
        body = f"shape.box.size = [0.04, 0.6, 0.04]\ncell = 0.02\nyoung = {young}\npoisson = {ratio}"
        clamp = "pin = [{ region.box = { min = [-1, 0.2999, -1], max = [1, 1, 1] } }]"
        start, move = lab.bake(scene("duration = 0.4, drag = 90", f"{body}\n{clamp}")).moves()
        # The clamp keeps the top from narrowing, so only the lower half counts.
        lower = start[:, 1] < 1e-6
        heights, rise = mean_by(start[lower, 1] + 0.3, move[lower, 1])
        found = 1e3 * (rise - rise[0])
        stretches.append(Series(f"ν = {ratio}", heights, found, lambda y: 1e3 * DENSITY * G * y**2 / (2 * young)))
        side = (abs(start[:, 1]) < 1e-6) & (start[:, 0] > 0.0199)
        narrowings.append(-move[side, 0].mean() / 0.02 / (DENSITY * G * 0.3 / young))
    axes = ("length y from the free end, m", "lengthening, mm")
    yield Case("Hanging bar", "Lengthens by ρ g y² / 2E", axes, stretches, 0.02, from_zero=True)
    series, axes = [Series("slake", ratios, narrowings, lambda ratio: ratio)], ("poisson ν", "narrowing over strain")
    yield Case("Its width", "Narrows by ν times its strain", axes, series, 0.02, from_zero=True)


def cantilever(lab: Lab, title: str, beams: dict[str, tuple[float, float]], bound: float) -> Case:
    length, depth, young, gravity, series = 0.48, 0.04, 1e6, 0.1, []

    def exact(x: Array) -> Array:
        return np.asarray(
            1e3 * DENSITY * gravity * x**2 * (6 * length**2 - 4 * length * x + x**2) / (2 * young * depth**2)
        )

    for label, (cell, ratio) in beams.items():
        body = f"shape.box.size = [{length}, {depth}, {depth}]\ncell = {cell}\nyoung = {young}\npoisson = {ratio}"
        clamp = "pin = [{ region.box = { min = [-1, -1, -1], max = [-0.2399, 1, 1] } }]"
        world = f"duration = 1.2, drag = 12, gravity = [0, {-gravity}, 0]"
        start, move = lab.bake(scene(world, f"{body}\n{clamp}")).moves()
        x = np.linspace(0, length, 9)
        series.append(Series(label, x, np.interp(x, *mean_by(start[:, 0] + length / 2, -1e3 * move[:, 1])), exact))
    return Case(title, "Euler and Bernoulli's beam", ("length from the clamp, m", "sag, mm"), series, bound, True)


def mass(lab: Lab) -> Case:
    cube = np.array([[at & 1, at >> 1 & 1, at >> 2] for at in range(8)]) * 0.1
    quads = np.array([[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]])
    triangles = np.r_[quads[:, :3], quads[:, [0, 2, 3]]]
    meshes = {
        "with a hole": (cube, triangles[1:], 1.0),
        "inside out": (cube * [1.5, 1, 1], triangles[:, ::-1], 1.5),
        "two that overlap": (np.r_[cube, cube + 0.05], np.r_[triangles, triangles + 8], 2 - 0.5**3),
        "thinner than a cell": (cube * [3, 0.05, 3], triangles, 0.45),
    }
    series = []
    for label, (points, faces, litres) in meshes.items():
        bake = lab.bake(scene("duration = 0", f"{lab.shape(points, faces)}\ncell = 0.022"), "none")
        series.append(Series(label, [litres], bake.figure("mass"), lambda litres: DENSITY * litres / 1e3))
    return Case("Untidy boxes", "Weigh ρ V", ("true volume, l", "mass, kg"), series, 0.02)


def cases(lab: Lab) -> Iterator[Case]:
    """In the order of the page."""
    yield from bar(lab)
    yield cantilever(lab, "Cantilever, ν = 0", {"1 cell thick": (0.04, 0), "2 cells thick": (0.02, 0)}, 0.04)
    yield cantilever(lab, "Cantilever, ν = 0.495", {"3 cells thick": (0.0133, 0.495)}, 0.08)
    yield mass(lab)
