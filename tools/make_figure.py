"""Writes examples/assets/figure.glb: a skinned mannequin, 1.75 m tall, with the clips "walk" and "dance".

stout.glb beside it is the same with a belly.

The skin is where the smooth union of some tapered capsules has a distance of zero. The walk is planned as footprints
along a path, and the legs are bent to reach them, so that a planted foot does not slide. Lengths are in m and times in
s, with Y up. The figure faces +Z, and its left is +X.
"""

import json
import struct
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Point = tuple[float, float, float]
# Where the hips are, and how each bone is turned in the world.
Pose = tuple[Array, dict[str, Array]]
X, Y, Z = np.eye(3)

HEIGHT = 1.75
CELL = 0.033
BLEND = 0.03  # How far apart two capsules start to merge.
WEIGHT_FALLOFF = 0.014

DURATION, KEYS_A_SECOND = 4.0, 30
SPEED = 1.0
FIRST_STEP, STEP_TIME, SWING_TIME, STEPS = 0.3, 0.52, 0.42, 7
SIDES = {"left": 1.0, "right": -1.0}


class Capsule(NamedTuple):
    start: Point
    end: Point
    radii: tuple[float, float]


class Bone(NamedTuple):
    """As modelled, every bone has the figure's own axes."""

    parent: str | None
    joint: Point
    flesh: list[Capsule]


def skeleton() -> dict[str, Bone]:
    """Parents first. The arms are held out, so that they do not merge with the trunk."""

    def pair(x: float, low: float, high: float, radii: tuple[float, float]) -> list[Capsule]:
        return [Capsule((side * x, low, 0), (side * x, high, 0), radii) for side in SIDES.values()]

    def limb(parent: str, start: Point, end: Point, radii: tuple[float, float]) -> Bone:
        return Bone(parent, start, [Capsule(start, end, radii)])

    shoulders = Capsule((-0.15, 1.415, -0.005), (0.15, 1.415, -0.005), (0.05, 0.05))
    bones = {
        "hips": Bone(None, (0, 0.96, 0), pair(0.055, 0.93, 0.98, (0.093, 0.085))),
        "spine": Bone("hips", (0, 1.06, 0), pair(0.04, 1.08, 1.17, (0.078, 0.083))),
        "chest": Bone("spine", (0, 1.24, 0), [*pair(0.052, 1.27, 1.35, (0.092, 0.095)), shoulders]),
        "neck": limb("chest", (0, 1.47, 0), (0, 1.56, 0.005), (0.048, 0.044)),
        "head": Bone("neck", (0, 1.57, 0), [Capsule((0, 1.615, 0.025), (0, 1.662, 0.01), (0.068, 0.088))]),
    }
    for name, x in SIDES.items():
        shoulder, elbow, wrist = (0.185 * x, 1.41, 0), (0.33 * x, 1.16, 0), (0.455 * x, 0.945, 0)
        hip, knee, ankle = (0.095 * x, 0.91, 0), (0.115 * x, 0.495, 0), (0.135 * x, 0.08, 0)
        foot = Capsule((0.135 * x, 0.044, -0.02), (0.14 * x, 0.036, 0.14), (0.043, 0.036))
        bones |= {
            f"{name}_upper_arm": limb("chest", shoulder, elbow, (0.05, 0.039)),
            f"{name}_forearm": limb(f"{name}_upper_arm", elbow, wrist, (0.04, 0.03)),
            f"{name}_hand": limb(f"{name}_forearm", wrist, (0.5 * x, 0.865, 0.005), (0.028, 0.035)),
            f"{name}_thigh": limb("hips", hip, knee, (0.076, 0.052)),
            f"{name}_shin": limb(f"{name}_thigh", knee, ankle, (0.053, 0.035)),
            f"{name}_foot": Bone(f"{name}_shin", ankle, [foot]),
        }
    return bones


BONES = skeleton()
BELLY = Capsule((0, 1.06, 0.075), (0, 1.17, 0.035), (0.14, 0.12))


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def capsule_distance(capsule: Capsule, points: Array) -> Array:
    axis, offsets = np.subtract(capsule.end, capsule.start), points - capsule.start
    along = np.clip(offsets @ axis / (axis @ axis), 0, 1)
    return np.asarray(
        np.linalg.norm(offsets - along[..., None] * axis, axis=-1) - np.interp(along, (0, 1), capsule.radii)
    )


def distance(points: Array) -> Array:
    """To the skin, negative inside: a minimum with its creases rounded."""
    union = np.full(points.shape[:-1], np.inf)
    for capsule in (capsule for bone in BONES.values() for capsule in bone.flesh):
        other = capsule_distance(capsule, points)
        union = np.minimum(union, other) - np.maximum(BLEND - abs(union - other), 0) ** 2 / (4 * BLEND)
    return union


def outward(points: Array) -> Array:
    return unit(np.stack([distance(points + 1e-4 * axis) - distance(points - 1e-4 * axis) for axis in (X, Y, Z)], -1))


def surface_net() -> tuple[Array, Array]:
    """A vertex in each grid cell that the skin crosses, and a quad across each grid edge that it crosses."""
    grid = (np.moveaxis(np.mgrid[-19:20, -2:57, -7:9], 0, -1) + (0, 0.5, 0.5)) * CELL
    inside = distance(grid) < 0
    cells: dict[tuple[int, ...], int] = {}
    quads = []
    for axis in range(3):
        u, v = np.roll(np.eye(3, dtype=int), -axis, axis=0)[1:]
        for node in np.argwhere(np.diff(inside, axis=axis)):
            quad = [cells.setdefault(tuple(cell), len(cells)) for cell in (node - u - v, node - v, node, node - u)]
            quads.append(quad if inside[tuple(node)] else quad[::-1])
    return np.array([grid[cell] + CELL / 2 for cell in cells]), np.array(quads)


def neighbour_mean(values: Array, faces: Array) -> Array:
    sums = np.zeros_like(values)
    np.add.at(sums, faces.ravel(), values[np.roll(faces, 1, axis=1).ravel()])
    return np.asarray(sums / np.bincount(faces.ravel())[:, None])


def skin() -> tuple[Array, Array]:
    """Positions and triangles, evened out and drawn on to the surface."""
    points, quads = surface_net()
    for _ in range(6):
        points = (points + neighbour_mean(points, quads)) / 2
        for _ in range(3):
            points -= distance(points)[:, None] * outward(points)
    points[:, 1] = np.interp(points[:, 1], (points[:, 1].min(), points[:, 1].max()), (0, HEIGHT))
    diagonals = np.linalg.norm(points[quads[:, :2]] - points[quads[:, 2:]], axis=-1)
    quads = np.where(diagonals[:, :1] <= diagonals[:, 1:], quads, np.roll(quads, 1, axis=1))
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    sides = Counter((face[k - 1], face[k]) for face, k in product(triangles.tolist(), range(3)))
    assert all(count == sides[b, a] == 1 for (a, b), count in sides.items()), "the skin is not a closed manifold"
    assert len(points) - len(triangles) // 2 == 2, "the skin has a handle or a loose piece"
    return points, triangles


def skin_weights(points: Array, triangles: Array) -> tuple[Array, Array]:
    """Each vertex's four strongest bones and their weights: by nearness, then spread along the skin."""
    gaps = [np.min([capsule_distance(it, points) for it in bone.flesh], axis=0) for bone in BONES.values()]
    weights = np.exp(-np.stack(gaps, axis=1) / WEIGHT_FALLOFF)
    weights /= weights.sum(axis=1, keepdims=True)
    for _ in range(3):
        weights = (weights + neighbour_mean(weights, triangles)) / 2
    bones = np.argsort(-weights, axis=1, kind="stable")[:, :4]
    strongest = np.take_along_axis(weights, bones, axis=1)
    return bones, strongest / strongest.sum(axis=1, keepdims=True)


def ease(time: float, start: float, end: float) -> float:
    share = min(max((time - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)


def turn(axis: Array, degrees: float) -> Array:
    cross, angle = np.cross(np.eye(3), axis), np.radians(degrees)
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)


def pace(time: float) -> float:
    """The share of full speed."""
    return ease(time, 0.25, 1.2) - ease(time, 2.8, 3.8)


def heading(time: float) -> Array:
    return turn(Y, 90 * ease(time, 2.4, 3.75))


@cache
def path(time: float) -> Array:
    moments = (np.arange(200) + 0.5) * time / 200
    return np.asarray(np.mean([pace(moment) * heading(moment) @ Z for moment in moments], axis=0) * SPEED * time)


def foot(side: float, time: float) -> tuple[Array, Array]:
    """Where an ankle is, and how its foot is turned."""
    stance = np.array([0.105 * side, BONES["left_foot"].joint[1], 0])
    ankle, facing, pitch = stance, np.eye(3), 0.0
    for step in range(0 if side > 0 else 1, STEPS, 2):
        lift_off = FIRST_STEP + step * STEP_TIME
        landing = lift_off + SWING_TIME
        passing = landing + 0.27  # When the body is over the footprint.
        done = ease(time, lift_off, landing)
        ankle = ankle + done * (path(passing) + heading(passing) @ stance - ankle) + 0.05 * np.sin(np.pi * done) * Y
        facing = facing + done * (heading(passing) - facing)
        pitch += (
            32 * pace(lift_off) * (ease(time, lift_off - 0.25, lift_off + 0.05) - ease(time, lift_off + 0.05, landing))
        )
        pitch -= 14 * pace(landing) * (ease(time, landing - 0.2, landing) - ease(time, landing, landing + 0.14))
    facing = turn(Y, np.degrees(np.arctan2(facing[0, 2], facing[2, 2])))
    # The foot rolls over its toe as it leaves, and over its heel as it lands.
    pivot = np.array([0, -0.044, 0.14 if pitch > 0 else -0.02])
    return ankle + facing @ (pivot - turn(X, pitch) @ pivot), facing @ turn(X, pitch)


def offset(name: str) -> Array:
    """A joint's place in its parent."""
    bone = BONES[name]
    return np.subtract(bone.joint, BONES[bone.parent].joint if bone.parent else (0, 0, 0))


def aim(modelled: Array, wanted: Array, left: Array) -> Array:
    """The rotation that lays a limb along `wanted`, with its hinge towards `left`."""

    def frame(along: Array, hinge: Array) -> Array:
        ahead = unit(np.cross(hinge, along))
        return np.stack([unit(along), ahead, np.cross(unit(along), ahead)], axis=1)

    return np.asarray(frame(wanted, left) @ frame(modelled, X).T)


def reach_down(pose: Pose, name: str, ankle: Array, facing: Array) -> None:
    """Bends a leg, whose foot is turned already, so that it ends at `ankle`."""
    hips, turns = pose
    thigh, shin = offset(f"{name}_shin"), offset(f"{name}_foot")
    reach, left = ankle - hips - turns["hips"] @ offset(f"{name}_thigh"), unit((facing + turns[f"{name}_foot"]) @ X)
    # Thigh and shin are equally long, so the knee is straight ahead of their midpoint.
    knee = reach / 2 + unit(np.cross(reach, left)) * np.sqrt(max(thigh @ thigh - reach @ reach / 4, 0))
    turns[f"{name}_thigh"], turns[f"{name}_shin"] = aim(thigh, knee, left), aim(shin, reach - knee, left)


def walk(time: float) -> Pose:
    effort, facing = pace(time), heading(time)
    phase = np.pi * (time - FIRST_STEP - SWING_TIME / 2) / STEP_TIME  # 0 as the left foot passes the right.
    swing, sway = effort * np.sin(phase), effort * np.cos(phase)
    crouch = 0.003 + effort * (0.022 - 0.016 * np.cos(2 * phase))
    hips = path(time) + facing @ (offset("hips") - crouch * Y - 0.018 * sway * X)
    chest = facing @ turn(Y, 5 * swing) @ turn(X, 4 * effort)
    turns = {
        "hips": facing @ turn(Y, -6 * swing) @ turn(Z, -2 * sway),
        "spine": facing @ turn(X, 3 * effort),
        "chest": chest,
        "neck": heading(time + 0.1) @ turn(X, 3 * effort),
        "head": heading(time + 0.25),
    }
    for name, side in SIDES.items():
        lowered, back = turn(Z, -18 * side), 22 * side * swing
        turns[f"{name}_upper_arm"] = chest @ turn(X, back) @ lowered
        forearm = chest @ turn(X, 1.4 * back - 8 - 14 * effort) @ lowered
        turns[f"{name}_forearm"] = turns[f"{name}_hand"] = forearm

        ankle, turns[f"{name}_foot"] = foot(side, time)
        reach_down((hips, turns), name, ankle, facing)
    return hips, turns


def dance(time: float) -> Pose:
    """From the bind pose: a sway to each side, a turn on the left foot, and a dip with the arms at the sides."""
    sway = (ease(time, 0, 0.5) - ease(time, 1.1, 1.6)) * np.sin(2 * np.pi * time / 1.1)
    lift = ease(time, 1.3, 1.8) - ease(time, 2.4, 2.85)
    dip = ease(time, 2.7, 3.2) - ease(time, 3.2, 3.9)
    spread = ease(time, 0.1, 1.5) - ease(time, 2.5, 3.3)
    facing, pivot = turn(Y, 360 * ease(time, 1.41, 2.8)), 0.135 * X
    crouch = 0.035 * (ease(time, 0, 0.4) - ease(time, 3.3, 3.9)) + 0.12 * dip
    hips = pivot + facing @ (offset("hips") - pivot + (0.08 * sway + 0.11 * lift) * X - crouch * Y - 0.04 * dip * Z)
    chest = facing @ turn(Y, -14 * sway) @ turn(Z, -6 * sway) @ turn(X, 14 * dip)
    turns = {
        "hips": facing @ turn(Y, 18 * sway) @ turn(Z, 7 * sway) @ turn(X, 10 * dip),
        "spine": facing @ turn(X, 12 * dip),
        "chest": chest,
        "neck": chest,
        "head": facing @ turn(Y, 20 * lift),
    }
    for name, side in SIDES.items():
        raised = side * (45 * spread + 18 * side * sway - 17 * ease(time, 2.8, 3.6))
        turns[f"{name}_upper_arm"] = chest @ turn(Z, raised)
        turns[f"{name}_forearm"] = turns[f"{name}_hand"] = chest @ turn(Y, -45 * side * spread) @ turn(Z, raised)

        free = lift * (side < 0)
        ankle = np.add(BONES[f"{name}_foot"].joint, free * np.array([0.1, 0.3, -0.08]))
        turns[f"{name}_foot"] = facing @ turn(X, 50 * free)
        reach_down((hips, turns), name, pivot + facing @ (ankle - pivot), facing)
    return hips, turns


def quaternion(rotation: Array) -> Array:
    """For anything but exactly half a turn, with the real part last."""
    skew = rotation - rotation.T
    return unit(np.array([skew[2, 1], skew[0, 2], skew[1, 0], 1 + np.trace(rotation)]))


class Glb:
    """Gathers arrays, and packs them with a glTF document."""

    def __init__(self) -> None:
        self.data = b""
        self.views: list[dict[str, int]] = []
        self.accessors: list[dict[str, Any]] = []

    def add(self, values: Array, kind: str = "<f4", bounded: bool = False) -> int:
        rows = values.reshape(len(values), -1).astype(kind)
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()} if bounded else {}
        shape = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[rows.shape[1]]
        component = {"u1": 5121, "<u2": 5123, "<f4": 5126}[kind]
        self.accessors.append(
            {"bufferView": len(self.views), "componentType": component, "count": len(rows), "type": shape} | bounds
        )
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": rows.nbytes})
        self.data += rows.tobytes() + bytes(-rows.nbytes % 4)
        return len(self.accessors) - 1

    def pack(self, document: dict[str, Any]) -> bytes:
        arrays = {"accessors": self.accessors, "bufferViews": self.views, "buffers": [{"byteLength": len(self.data)}]}
        text = json.dumps({"asset": {"version": "2.0"}} | document | arrays, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN") + self.data
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def clip(glb: Glb, pose: Callable[[float], Pose]) -> dict[str, Any]:
    times = np.linspace(0, DURATION, round(DURATION * KEYS_A_SECOND) + 1)
    poses = [pose(time) for time in times]
    tracks = [(0, "translation", [hips for hips, _ in poses])]
    for node, (name, bone) in enumerate(BONES.items()):
        local = [turns[bone.parent].T @ turns[name] if bone.parent else turns[name] for _, turns in poses]
        tracks.append((node, "rotation", [quaternion(rotation) for rotation in local]))
    keys = glb.add(times, bounded=True)
    return {
        "name": pose.__name__,
        "samplers": [{"input": keys, "output": glb.add(np.array(values))} for _, _, values in tracks],
        "channels": [
            {"sampler": i, "target": {"node": node, "path": what}} for i, (node, what, _) in enumerate(tracks)
        ],
    }


def figure() -> bytes:
    glb, (points, triangles) = Glb(), skin()
    bones, weights = skin_weights(points, triangles)
    attributes = {
        "POSITION": glb.add(points, bounded=True),
        "NORMAL": glb.add(outward(points)),
        "JOINTS_0": glb.add(bones, "u1"),
        "WEIGHTS_0": glb.add(weights),
    }
    nodes: list[dict[str, Any]] = [{"name": name, "translation": offset(name).round(6).tolist()} for name in BONES]
    for node, bone in enumerate(BONES.values()):
        if bone.parent:
            nodes[list(BONES).index(bone.parent)].setdefault("children", []).append(node)
    inverse_binds = np.tile(np.eye(4), (len(BONES), 1, 1))
    inverse_binds[:, 3, :3] = [np.negative(bone.joint) for bone in BONES.values()]  # Column after column.
    document = {
        "scene": 0,
        "scenes": [{"nodes": [0, len(nodes)]}],
        "nodes": [*nodes, {"name": "figure", "mesh": 0, "skin": 0}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": glb.add(triangles.ravel(), "<u2")}]}],
        "skins": [{"joints": list(range(len(BONES))), "inverseBindMatrices": glb.add(inverse_binds)}],
        "animations": [clip(glb, walk), clip(glb, dance)],
    }
    return glb.pack(document)


if __name__ == "__main__":
    target = Path(__file__).parent.parent / "examples/assets/figure.glb"
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(figure())
    BONES["spine"].flesh.append(BELLY)
    target.with_stem("stout").write_bytes(figure())
