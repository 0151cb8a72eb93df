"""Cloth: its stiffness, its strength, and the air."""

from collections.abc import Iterator

import numpy as np

from cache_readers import Array

from .case import Case, G, Series
from .lab import Bake, Lab

DENSITY = 0.15
PATCH = "shape.sheet = { size = [0.2, 0.2], cells = [6, 6] }"


def scene(world: str, cloth: str, air: str = "density = 0") -> str:
    """One cloth that does not meet itself; by default in a vacuum."""
    return f'world = {{ {world} }}\nair = {{ {air} }}\n[[cloth]]\nname = "body"\nself_collision = false\n{cloth}\n'


def isotropic(stretch: float) -> str:
    """The keys of a fabric that is alike in all directions."""
    return f"stretch = {stretch}\nshear = {stretch / 2}"


def pin(low: float, high: float, motion: str = "") -> str:
    """Holds what lies between two values of z."""
    region = f"min = [-9, -9, {low - 1e-6}], max = [9, 9, {high + 1e-6}]"
    return f"[[cloth.pin]]\nregion.box = {{ {region} }}\nmotion = [{motion}]"


def pulled(length: float, travel: float, time: float) -> str:
    """Holds both ends of a strip, and draws one away."""
    return pin(-9, -length / 2) + "\n" + pin(length / 2, 9, f"{{ time = {time}, translate = [0, 0, {travel}] }}")


def lengthening(lab: Lab, strip: str) -> float:
    """Of a strip of 1 m that hangs from one end."""
    world = f"duration = 0.6, fps = 10, drag = 40, gravity = [0, 0, {G}]"
    start, move = lab.bake(scene(world, f"{strip}\nbending = 1e-6\n{pin(-9, -0.5)}")).moves()
    return float(move[start[:, 2] > 0.4999, 2].mean())


def velocity(bake: Bake, frame: int = -1) -> Array:
    """The mean over the vertices."""
    columns = bake.mesh(frame).columns
    return np.array([columns[axis].mean() for axis in ("vx", "vy", "vz")], float)


def hanging(lab: Lab) -> Case:
    stiffnesses, series = [300, 500, 1000, 2000], []
    for cells, jitter, kind in [(8, 0, "even"), (8, 0.25, "rough"), (32, 0.25, "rough")]:
        shape = lab.sheet((0.25, 1), (cells // 4, cells), jitter)
        found = [1e3 * lengthening(lab, f"{shape}\n{isotropic(stretch)}") for stretch in stiffnesses]
        series.append(Series(f"{cells} cells, {kind}", stiffnesses, found, lambda k: 1e3 * DENSITY * G / (2 * k)))
    return Case("Hanging strip", "Lengthens by w g L² / 2K", ("stretch K, N/m", "lengthening, mm"), series, 0.01)


def bias(lab: Lab) -> Case:
    warp, weft, shear, angles = 2000, 1000, 200, range(0, 91, 15)
    fabric = f"stretch = [{warp}, {weft}]\nshear = {shear}"
    longer = [lengthening(lab, f"{lab.sheet((0.05, 1), (3, 60), warp=angle)}\n{fabric}") for angle in angles]

    def exact(angle: Array) -> Array:
        sin, cos = np.sin(np.radians(angle)), np.cos(np.radians(angle))
        return np.asarray(1 / (cos**4 / warp + sin**4 / weft + (sin * cos) ** 2 / shear))

    series = [Series("slake", angles, DENSITY * G / (2 * np.array(longer)), exact)]
    formula = "1 / K = cos⁴θ / warp + sin⁴θ / weft + sin²θ cos²θ / shear"
    return Case("Strip cut on the bias", formula, ("angle to the warp, deg", "stiffness K, N/m"), series, 0.03)


def narrowing(lab: Lab) -> Case:
    ratios, found = [0.1, 0.3, 0.5, 0.7], []
    for ratio in ratios:
        strip = f"shape.sheet = {{ size = [0.1, 1], cells = [4, 40] }}\n{isotropic(500)}\npoisson = {ratio}"
        world = "duration = 0.6, fps = 10, drag = 40, gravity = [0, 0, 0]"
        start, move = lab.bake(scene(world, f"{strip}\n{pulled(1, 0.01, 0.1)}")).moves()
        edge = (abs(start[:, 2]) < 0.1) & (abs(start[:, 0]) > 0.0499)
        found.append(-np.mean(move[edge, 0] / start[edge, 0]) / 0.01)
    series = [Series("slake", ratios, found, lambda ratio: ratio)]
    return Case("Pulled strip", "Narrows by ν times its strain", ("poisson ν", "narrowing over strain"), series, 0.03)


def elastica(loads: Array) -> Array:
    """The drop of a heavy cantilever's tip over its length: θ'' = -load (1 - s) cos θ, by damped iteration."""
    s = (np.arange(2000) + 0.5) / 2000
    angle = np.zeros((len(loads), len(s)))
    for _ in range(200):
        shear = loads[:, None] * (1 - s) * np.cos(angle)
        moment = (np.cumsum(shear[:, ::-1], axis=1)[:, ::-1] - shear / 2) / len(s)
        angle += 0.2 * ((np.cumsum(moment, axis=1) - moment / 2) / len(s) - angle)
    return np.asarray(np.sin(angle).mean(axis=1))


def cantilever(lab: Lab) -> Case:
    loads, found = [1, 3, 6, 12, 20], []
    for load in loads:
        strip = f"shape.sheet = {{ size = [0.02, 0.11], cells = [4, 22] }}\n{isotropic(100)}"
        fabric = f"bending = {DENSITY * G * 0.1**3 / load}\n{pin(-9, -0.045)}"
        start, move = lab.bake(scene("duration = 1.5, fps = 10, drag = 25", f"{strip}\n{fabric}")).moves()
        found.append(-move[start[:, 2] > 0.0549, 1].mean() / 0.1)
    axes = ("load w g L³ / B", "drop over length")
    return Case("Cantilever", "The heavy elastica", axes, [Series("slake", loads, found, elastica)], 0.02)


def tearing(lab: Lab) -> Case:
    strengths, series = [15, 20, 30, 40], []
    for label, share, keys in [("dry", 1.0, ""), ("wet, at half", 0.5, "saturation = 0.6\nwet_strength = 0.5")]:
        found = []
        for strength in strengths:
            strip = f"shape.sheet = {{ size = [0.1, 0.3], cells = [5, 15] }}\n{isotropic(500)}\nstrength = {strength}"
            world = "duration = 2, fps = 2000, drag = 5, gravity = [0, 0, 0]"
            bake = lab.bake(scene(world, f"{strip}\n{keys}\n{pulled(0.3, 0.03, 2)}"), "none")
            vertices = bake.figure("vertices")
            found.append(500 * 0.05 * bake.times[np.argmax(vertices > vertices[0])])
        series.append(Series(label, strengths, found, np.poly1d([share, 0])))
    formula = "Tears at `strength`, times `wet_strength` if it is wet"
    return Case("Strip pulled apart", formula, ("strength, N/m", "tension at the tear, N/m"), series, 0.08)


def free_fall(lab: Lab) -> Case:
    series = []
    for label, height in [("at the origin", 0), ("100 km up", 1e5)]:
        sheet = f"{PATCH}\n{isotropic(300)}\ndamping = 5\nposition = [0, {height}, 0]"
        bake = lab.bake(scene("duration = 2, fps = 5", sheet))
        fallen = [height - bake.points(frame)[:, 1].mean() for frame in range(len(bake.times))]
        series.append(Series(label, bake.times, fallen, lambda time: G * time**2 / 2))
    return Case("Free fall, heavily damped", "g t² / 2", ("time, s", "fall, m"), series, 0.003, from_zero=True)


def sinking(lab: Lab) -> Case:
    bake = lab.bake(scene("duration = 0.6, fps = 25", f"{PATCH}\n{isotropic(300)}", air="density = 1.2"))
    speeds = [-velocity(bake, frame)[1] for frame in range(len(bake.times))]
    # Skin friction adds 0.03 to the drag coefficient.
    limit = np.sqrt(2 * DENSITY * G / (1.2 * (1.2 + 0.03)))
    series = [Series("slake", bake.times, speeds, lambda time: limit * np.tanh(G * time / limit))]
    formula = "v tanh(g t / v), with v² = 2 w g / ρ C"
    return Case("Level sheet in air", formula, ("time, s", "speed, m/s"), series, 0.03, from_zero=True)


def plate(lab: Lab) -> Case:
    angles, found = range(0, 91, 15), []
    air = "density = 1, wind = [10, 0, 0], drag_coefficient = 1, lift_coefficient = 0.5"
    for angle in angles:
        heavy = f"{PATCH}\n{isotropic(300)}\ndensity = 500\nrotation = [0, 0, {-angle}]"
        bake = lab.bake(scene("duration = 0.5, fps = 10, gravity = [0, 0, 0]", heavy, air))
        found.append(velocity(bake) / 0.5 * 500 / (10**2 / 2))
    drag, lift, _ = np.transpose(found)
    series = [
        Series("drag", angles, drag, lambda angle: np.sin(np.radians(angle)) ** 2 + 0.03),
        Series("lift", angles, lift, lambda angle: 0.5 * np.sin(np.radians(2 * angle)) / 2),
    ]
    formula = "Drag is Cd sin²α + 0.03, and lift Cl sin α cos α"
    return Case("Plate in wind", formula, ("angle of attack, deg", "force over ½ ρ v² A"), series, 0.02, from_zero=True)


def cases(lab: Lab) -> Iterator[Case]:
    """In the order of the page."""
    return (case(lab) for case in (hanging, bias, narrowing, cantilever, tearing, free_fall, sinking, plate))
