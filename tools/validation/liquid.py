"""Liquid: in cloth, in the air and on the floor."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cache_readers import Array

from .case import Case, Series
from .lab import Lab, mean_by

CAPACITY = 1.5 * 0.15
"""What cotton holds, in kg/m²."""
RETENTION = 0.3
WATER = 998


def held_still(cloth: str, time_lapse: float, duration: float = 1, humidity: float = 1) -> str:
    """A scene of one cotton cloth that cannot move."""
    world = f"duration = {duration}, fps = 20, substeps = 1, time_lapse = {time_lapse}"
    body = f'name = "body"\nself_collision = false\npin = [{{}}]\n{cloth}'
    return f"world = {{ {world} }}\nair.humidity = {humidity}\n[[cloth]]\n{body}\n"


def wicking(lab: Lab) -> Case:
    def exact(viscosity: float, time: Array) -> Array:
        return np.asarray(1e6 * 0.01 * CAPACITY * 2 * np.sqrt(1e-5 / viscosity * time / np.pi))

    series = []
    for viscosity in (1, 5):
        end = "region.box = { min = [-1, -1, -1], max = [1, 1, -0.1499] }"
        soak = f'[[cloth.soak]]\n{end}\nliquid.viscosity = "{viscosity} cP"'
        strip = f"shape.sheet = {{ size = [0.01, 0.3], cells = [2, 150] }}\nretention = 0.01\n{soak}"
        bake = lab.bake(held_still(strip, 100), "none")
        found = 1e6 * bake.ledger("held")[2::2]
        series.append(Series(f"{viscosity} cP", 100 * bake.times[2::2], found, partial(exact, viscosity)))
    formula = "Takes up 2 √(D t / π) of its length, with D over the viscosity"
    return Case("Strip dipped at one end", formula, ("time, s", "liquid held, mg"), series, 0.03)


def stain(lab: Lab) -> Case:
    volumes, found = [0.2, 0.4, 0.6, 0.8], []
    for volume in volumes:
        pour = f'[[pour]]\nposition = [0.001, 0.02, 0.002]\nvolume = "{volume} ml"'
        end = lab.bake(held_still(f"{lab.sheet((0.2, 0.2), (30, 30), 0.24)}\n{pour}", 3000, duration=3)).mesh()
        # That of the even disc which has the same second moment.
        squares = np.sum((end.points - [0.001, 0, 0.002]) ** 2, axis=1)
        found.append(1e4 * 2 * np.pi * np.average(squares, weights=end.columns["liquid"]))
    series = [Series("slake", volumes, found, lambda volume: 1e4 * WATER * 1e-6 * volume / (RETENTION * CAPACITY))]
    formula = "Covers its mass over `retention` x `capacity` x `density`"
    return Case("Spill on cloth", formula, ("volume, ml", "area, cm²"), series, 0.05)


def draining(lab: Lab) -> Case:
    towel = "shape.sheet = { size = [0.02, 0.4], cells = [1, 40] }\nrotation = [90, 0, 0]\nposition = [0, 0.2, 0]"
    end = lab.bake(held_still(f"{towel}\nsaturation = 1", 2e4, duration=2)).mesh()
    heights, found = mean_by(end.points[:, 1].astype(float), end.columns["saturation"])
    series = [Series("slake", heights[::2], found[::2], lambda y: RETENTION + (1 - RETENTION) * np.exp(-y / 0.1))]
    formula = "Drains to r + (1 − r) exp(−y / 10 cm), for a retention r"
    return Case("Hanging towel", formula, ("height y, m", "saturation"), series, 0.02)


def puddle(lab: Lab) -> Case:
    volumes, found = [25, 50, 100, 200], []
    for volume in volumes:
        pour = f'[[pour]]\nposition = [0, 0.1, 0]\nvolume = "{volume} ml"\n[[collider]]\nshape = "plane"'
        points = lab.bake(f"world = {{ duration = 8, fps = 5 }}\nair.humidity = 1\n{pour}").points(body="puddles")
        found.append(100 * np.hypot(points[:, 0], points[:, 2]).max())
    series = [Series("slake", volumes, found, lambda volume: 100 * np.sqrt(WATER * 1e-6 * volume / 1.5 / np.pi))]
    return Case("Puddle", "A disc of 1.5 kg/m²", ("volume, ml", "greatest radius, cm"), series, 0.12)


def evaporation(lab: Lab) -> Case:
    humidities, sheet = [0, 0.3, 0.6, 0.9], "shape.sheet = { size = [0.1, 0.1], cells = [4, 4] }\nsaturation = 0.9"
    bakes = (lab.bake(held_still(sheet, 1000, humidity=humidity), "none") for humidity in humidities)
    found = [1e6 * bake.ledger("evaporated")[-1] / (1000 * 0.1**2) for bake in bakes]
    series = [Series("slake", humidities, found, lambda humidity: 50 * (1 - humidity))]
    formula = "Loses 50 mg/m² s, times 1 − `humidity`"
    return Case("Wet cloth in still air", formula, ("humidity", "evaporation, mg/m² s"), series, 0.001)


def flood(lab: Lab) -> Case:
    sheet = "shape.sheet = { size = [0.06, 0.06], cells = [3, 3] }\nposition = [0, 0.1, 0]"
    pour = '[[pour]]\nposition = [0, 0.5, 0]\nvolume = "50 ml"\n[[collider]]\nshape.box.size = [0.1, 0.02, 0.1]'
    bake = lab.bake(held_still(f"{sheet}\n{pour}", 1000, duration=3, humidity=0), "none")
    found = sum(bake.ledger(account)[20::4] for account in ("held", "free", "evaporated", "lost"))
    series = [Series("slake", bake.times[20::4], 1e3 * found, lambda _: WATER * 0.05)]
    formula = "`held` + `free` + `evaporated` + `lost` is what was poured"
    return Case("Flood through a cloth", formula, ("time, s", "liquid in the ledger, g"), series, 1e-9)


def cases(lab: Lab) -> Iterator[Case]:
    """In the order of the page."""
    return (case(lab) for case in (wicking, stain, draining, puddle, evaporation, flood))
