# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns the marked objects into a slake scene, by walking through the shot's frames."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

import slake

from . import tables, tracks, warnings
from .geometry import conversion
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
        # After a script's changes, its list of objects may be out of date.
        view_layer.update()
        marked = [obj for obj in view_layer.objects if obj.slake.kind != "NONE"]
        self.names = _names(sorted(marked, key=lambda obj: str(obj.name)))
        self.warnings = list(warnings.about_scene(scene, view_layer))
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
        winds, gravities, made, followed = [], [], {}, {}
        try:
            for index, frame in enumerate(self.frames):
                self.scene.frame_set(frame)
                depsgraph = self._view_layer.depsgraph
                for obj in self.names:
                    with _about(obj):
                        if index == 0:
                            made[obj], followed[obj] = self._table(obj, depsgraph), tracks.start(obj, depsgraph)
                        elif track := followed[obj]:
                            track.add(index / self.fps, depsgraph)
                winds.append(list(self.to_slake @ Vector(self.scene.slake.wind)))
                gravities.append(list(self.to_slake @ (self.scene.gravity * self.scene.use_gravity)))
                yield frame
        finally:
            self.scene.frame_set(current[0], subframe=current[1])

        settings = self.scene.slake
        world = {"duration": (len(self.frames) - 1) / self.fps, "fps": self.fps, "preroll": settings.preroll / self.fps}
        world |= {"gravity": self._keyed(gravities), "quality": settings.quality, "time_lapse": settings.time_lapse}
        self.tables = {"world": world, "air": {"wind": self._keyed(winds), "gusts": settings.gusts}}
        for obj, table in made.items():
            with _about(obj):
                if (track := followed[obj]) and (warning := track.finish(table)):
                    self.warnings.append(f'"{obj.name}" {warning}')
            self.tables.setdefault(obj.slake.kind.lower(), []).append(table)
        for obj in self.of_kind(*BODY_KINDS):
            self.warnings += warnings.about_materials(obj, is_wet=self.is_wet and obj.slake.kind == "CLOTH")

    def _table(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> tables.Table:
        if obj.hide_viewport or not obj.evaluated_get(depsgraph).is_evaluated:
            raise slake.InputError("Blender does not animate what is disabled in viewports; hide it by its eye")
        if obj.slake.kind == "POUR":
            return tables.pour(obj, depsgraph, self.fps)
        if obj.type not in _MESH_TYPES:
            raise slake.InputError("it has no surface, so it can only be a pour")
        if obj.slake.kind == "COLLIDER":
            return {"name": self.names[obj], "friction": obj.slake.friction}
        return tables.body(obj, depsgraph, self.names)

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
