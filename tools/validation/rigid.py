"""Rigid bodies and rods: rolling, bouncing, swinging and bending."""

from collections.abc import Iterator

import numpy as np

from .case import Case, G, Series
from .lab import Lab

BALL = '[[rigid]]\nname = "body"\nshape.sphere.radius = 0.05\n'
FLOOR = '[[collider]]\nshape = "plane"'


def rolling(lab: Lab) -> Case:
    angles, found = [5, 15, 25, 35, 45], []
    for angle in np.radians(angles):
        world = f"world = {{ duration = 1, fps = 10, gravity = [{G * np.sin(angle)}, {-G * np.cos(angle)}, 0] }}"
        found.append(2 * lab.bake(f"{world}\n{BALL}position = [0, 0.05, 0]\n{FLOOR}").points()[:, 0].mean())
    series = [Series("slake", angles, found, lambda angle: 5 / 7 * G * np.sin(np.radians(angle)))]
    return Case("Ball on a slope", "Rolls at 5/7 g sin θ", ("slope, deg", "acceleration, m/s²"), series, 0.01)


def bouncing(lab: Lab) -> Case:
    shares, found = [0.3, 0.5, 0.7, 0.9], []
    for share in shares:
        keys = f"position = [0, 1.05, 0]\nbounce = {share}"
        bake = lab.bake(f"world = {{ duration = 1, fps = 100 }}\n{BALL}{keys}\n{FLOOR}")
        found.append(max(bake.points(frame)[:, 1].mean() for frame in range(50, 101)) - 0.05)
    series = [Series("slake", shares, found, lambda share: share**2)]
    return Case("Bounce from 1 m", "Rises to e² of its drop", ("bounce e", "height, m"), series, 0.03)


def pendulum(lab: Lab) -> Case:
    lengths, found = [0.05, 0.1, 0.3, 0.6], []
    for length in lengths:
        keys = f"position = [{length * np.sin(0.05)}, {-length * np.cos(0.05)}, 0]"
        hinge = '[[joint]]\nbody = "body"\nposition = [0, 0, 0]\nkind.hinge.axis = [0, 0, 1]'
        bake = lab.bake(f"world = {{ duration = 1.3, fps = 50 }}\n{BALL}{keys}\n{hinge}")
        sway = np.array([bake.points(frame)[:, 0].mean() for frame in range(66)])
        first, second = (it + sway[it] / (sway[it] - sway[it + 1]) for it in np.flatnonzero(np.diff(sway > 0))[:2])
        found.append(2 * (second - first) / 50)
    series = [Series("slake", lengths, found, lambda arm: 2 * np.pi * np.sqrt((arm + 0.4 * 0.05**2 / arm) / G))]
    return Case("Ball on a hinge", "Period 2π √(I / m g L)", ("arm, m", "period, s"), series, 0.01)


def cantilever(lab: Lab) -> Case:
    lengths, found = [0.06, 0.1, 0.14, 0.18], []
    for length in lengths:
        rod = f'[[rod]]\nname = "body"\nshape.curve = [[-0.005, 0, 0], [{length}, 0, 0]]\nyoung = 2e8\nedge_length = 0.005'
        clamp = "pin = [{ region.box = { min = [-1, -1, -1], max = [0.001, 1, 1] } }]"
        points = lab.bake(f"world = {{ duration = 1, fps = 10, drag = 30 }}\n{rod}\n{clamp}").points()
        found.append(-1e3 * points[points[:, 0] > length - 0.003, 1].mean())
    series = [Series("slake", lengths, found, lambda length: 1e3 * 1000 * G * length**4 / (2 * 2e8 * 0.002**2))]
    return Case("Clamped rod", "Droops by ρ g L⁴ / 2 E r²", ("length, m", "droop, mm"), series, 0.03)


def cases(lab: Lab) -> Iterator[Case]:
    """In the order of the page."""
    return (case(lab) for case in (rolling, bouncing, pendulum, cantilever))
