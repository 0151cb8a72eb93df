# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns the marked objects into a slake scene, by walking through the shot's frames."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import NDArray

import slake

from . import tables
from .geometry import Sample, conversion
from .settings import BODY_KINDS

# The cache has prims of these names.
_RESERVED = ("drops", "puddles", "materials")
_MESH_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


class Shot:
    """A scene's marked objects. `walk` reads them, and `write` then makes a scene file."""

    def __init__(self, scene: bpy.types.Scene, view_layer: bpy.types.ViewLayer) -> None:
        self.scene, self._view_layer = scene, view_layer
        self.frames = range(scene.frame_start, scene.frame_end + 1)
        self.fps = scene.render.fps / scene.render.fps_base
        self.to_slake = conversion(scene)
        marked = [obj for obj in view_layer.objects if obj.slake.kind != "NONE"]
        self.names = _names(sorted(marked, key=lambda obj: str(obj.name)))
        self.warnings: list[str] = []
        self.tables: dict[str, Any] = {}
        if not self.of_kind(*BODY_KINDS, "POUR"):
            raise slake.InputError(
                "Nothing to simulate: in the Physics tab, mark an object as cloth, soft body or clay"
            )

    def of_kind(self, *kinds: str) -> list[bpy.types.Object]:
        return [obj for obj in self.names if obj.slake.kind in kinds]

    @property
    def is_wet(self) -> bool:
        """Whether the bake has drops and puddles."""
        return "pour" in self.tables or any(cloth.get("saturation") for cloth in self.tables.get("cloth", ()))

    def walk(self) -> Iterator[int]:
        """Yields each frame once it has read it, so that the caller can show progress or give up."""
        current = self.scene.frame_current, self.scene.frame_subframe
        poses: dict[bpy.types.Object, list[NDArray[Any]]] = {obj: [] for obj in self.of_kind("COLLIDER")}
        winds, gravities, starts = [], [], {}
        try:
            for frame in self.frames:
                self.scene.frame_set(frame)
                depsgraph = self._view_layer.depsgraph
                if frame == self.frames[0]:
                    triangles = self._read_start(depsgraph)
                    starts = {obj: _place(obj, depsgraph) for obj in self.of_kind(*BODY_KINDS, "POUR")}
                for obj, taken in poses.items():
                    _add_pose(obj, taken, Sample(obj, depsgraph).positions, frame)
                for obj in [obj for obj, start in starts.items() if not np.array_equal(start, _place(obj, depsgraph))]:
                    del starts[obj]
                    self._warn_of_motion(obj)
                winds.append(list(self.to_slake @ Vector(self.scene.slake.wind)))
                gravities.append(list(self.to_slake @ (self.scene.gravity * self.scene.use_gravity)))
                yield frame
        finally:
            self.scene.frame_set(current[0], subframe=current[1])
        self.tables["air"]["wind"], self.tables["world"]["gravity"] = self._keyed(winds), self._keyed(gravities)
        for obj, taken in poses.items():
            with _about(obj):
                mesh = slake.Mesh(taken[0] if taken[-1] is taken[0] else np.array(taken), triangles[obj])
            table = {"name": self.names[obj], "shape": {"mesh": {"file": mesh, "unit": "m"}}}
            self.tables.setdefault("collider", []).append(table | {"friction": obj.slake.friction})

    def _read_start(self, depsgraph: bpy.types.Depsgraph) -> dict[bpy.types.Object, NDArray[Any]]:
        """Makes the tables of all but the colliders, and returns the triangles of those."""
        settings = self.scene.slake
        world = {"duration": (len(self.frames) - 1) / self.fps, "fps": self.fps, "preroll": settings.preroll / self.fps}
        world |= {"quality": settings.quality, "time_lapse": settings.time_lapse}
        self.tables = {"world": world, "air": {"gusts": settings.gusts}}
        for obj in self.names:
            kind = obj.slake.kind
            with _about(obj):
                if obj.hide_viewport or not obj.evaluated_get(depsgraph).is_evaluated:
                    raise slake.InputError("Blender does not animate what is disabled in viewports; hide it by its eye")
                if kind != "POUR" and obj.type not in _MESH_TYPES:
                    raise slake.InputError("it has no surface, so it can only be a pour")
                if kind != "COLLIDER":
                    is_pour = kind == "POUR"
                    table = (
                        tables.pour(obj, depsgraph, self.fps) if is_pour else tables.body(obj, depsgraph, self.names)
                    )
                    self.tables.setdefault(kind.lower(), []).append(table)
        return {obj: Sample(obj, depsgraph).triangles() for obj in self.of_kind("COLLIDER")}

    def _warn_of_motion(self, obj: bpy.types.Object) -> None:
        if obj.slake.kind == "POUR":
            self.warnings.append(f'"{obj.name}" is animated, but pours from where it is on the first frame')
        elif not (obj.slake.kind != "CLAY" and obj.slake.pin_group and obj.slake.pin_follows):
            advice = "" if obj.slake.kind == "CLAY" else "; to move it, make its pins follow a collider"
            self.warnings.append(f'"{obj.name}" is animated, but only its first frame is used{advice}')

    def _keyed(self, values: list[list[float]]) -> Any:
        if all(value == values[0] for value in values):
            return values[0]
        return [{"time": index / self.fps, "value": value} for index, value in enumerate(values)]

    def write(self, path: Path) -> None:
        """Touches nothing of Blender's, so any thread may call it."""
        slake.write_scene(self.tables, path)

    def explain(self, message: str) -> str:
        """One of slake's messages, with an object's name in place of its table, such as `cloth[0]`."""

        def name(match: re.Match[str]) -> str:
            objects, index = self.of_kind(match[1].upper()), int(match[2])
            return f'"{objects[index].name}"{", " if match[3] else ""}' if index < len(objects) else match[0]

        return re.sub(r"\b(cloth|soft|clay|collider|pour)\[(\d+)\](\.?)", name, message)


def _place(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> NDArray[Any]:
    is_pour = obj.slake.kind == "POUR"
    return np.array(obj.evaluated_get(depsgraph).matrix_world) if is_pour else Sample(obj, depsgraph).positions


def _add_pose(obj: bpy.types.Object, poses: list[NDArray[Any]], pose: NDArray[Any], frame: int) -> None:
    """A pose that repeats the last one is that very array, so a still collider takes no memory and is easily told."""
    if poses and pose.shape != poses[0].shape:
        raise slake.InputError(f'"{obj.name}": a collider must keep its vertices, but they change on frame {frame}')
    poses.append(poses[-1] if poses and np.array_equal(pose, poses[-1]) else pose)


@contextlib.contextmanager
def _about(obj: bpy.types.Object) -> Iterator[None]:
    try:
        yield
    except slake.InputError as error:
        raise slake.InputError(f'"{obj.name}": {error}') from None


def _names(objects: list[bpy.types.Object]) -> dict[bpy.types.Object, str]:
    """For each, a name that a scene, a file and USD all take as it is."""
    names, taken = {}, set(_RESERVED)
    for obj in objects:
        stem = name = re.sub(r"^(?=\d)|\W", "_", obj.name, flags=re.ASCII)[:50]
        number = 1
        while name.lower() in taken:
            number += 1
            name = f"{stem}_{number}"
        taken.add(name.lower())
        names[obj] = name
    return names
