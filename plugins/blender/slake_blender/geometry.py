# SPDX-License-Identifier: GPL-3.0-or-later
"""Blender's meshes and vectors in slake's space: metres, with Y up."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Color, Matrix
from numpy.typing import NDArray

import slake


def conversion(scene: bpy.types.Scene) -> Matrix:
    """From Blender's world to slake's, as a 4 x 4 matrix."""
    units = scene.unit_settings
    metres = 1.0 if units.system == "NONE" else units.scale_length
    return Matrix([(metres, 0, 0, 0), (0, 0, metres, 0), (0, -metres, 0, 0), (0, 0, 0, 1)])


@contextlib.contextmanager
def _evaluated(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Iterator[bpy.types.Mesh]:
    evaluated = obj.evaluated_get(depsgraph)
    try:
        yield evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
    finally:
        evaluated.to_mesh_clear()


def _read(items: bpy.types.bpy_prop_collection, field: str, width: int, dtype: type) -> NDArray[Any]:
    values: NDArray[Any] = np.empty(len(items) * width, dtype)
    items.foreach_get(field, values)
    return values.reshape(-1, width)


class Sample:
    """An object at the current frame, with its modifiers, in slake's world."""

    def __init__(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> None:
        self._obj, self._depsgraph = obj, depsgraph
        matrix = np.array(conversion(depsgraph.scene) @ obj.evaluated_get(depsgraph).matrix_world)
        # A mirrored object would be inside out.
        self._corner_order = slice(None, None, -1 if np.linalg.det(matrix) < 0 else 1)
        with _evaluated(obj, depsgraph) as mesh:
            self.positions = _read(mesh.vertices, "co", 3, np.float32) @ matrix[:3, :3].T + matrix[:3, 3]

    def triangles(self) -> NDArray[Any]:
        with _evaluated(self._obj, self._depsgraph) as mesh:
            return _read(mesh.loop_triangles, "vertices", 3, np.int32)[:, self._corner_order]

    def body(self, groups: dict[str, str]) -> slake.Mesh:
        """With its UVs and materials, and for each name in `groups`, that vertex group as an attribute."""
        triangles, slots = self.triangles(), self._obj.material_slots
        attributes = {name: self.weights(group) for name, group in groups.items()}
        with _evaluated(self._obj, self._depsgraph) as mesh:
            corners = _read(mesh.loop_triangles, "loops", 3, np.int32)[:, self._corner_order]
            layer = next((layer for layer in mesh.uv_layers if layer.active_render), None)
            indices = _read(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0]
            return slake.Mesh(
                self.positions,
                triangles,
                uvs=_read(layer.uv, "vector", 2, np.float32)[corners] if layer else None,
                attributes=attributes,
                materials=[_shown_color(slot.material) for slot in slots] if slots else None,
                material_indices=indices.clip(0, len(slots) - 1) if slots else None,
            )

    def weights(self, name: str) -> NDArray[Any]:
        """Those of the vertex group of this name."""
        group = self._obj.vertex_groups.get(name)
        if group is None:
            raise slake.InputError(f'it has no vertex group "{name}"')
        index = group.index
        with _evaluated(self._obj, self._depsgraph) as mesh:
            weights = [sum(link.weight for link in vertex.groups if link.group == index) for vertex in mesh.vertices]
        if not any(weights):
            raise slake.InputError(f'its vertex group "{name}" has no weight, once its modifiers are applied')
        return np.array(weights)


def _shown_color(material: bpy.types.Material | None) -> NDArray[Any]:
    """For the preview of an exported scene, in sRGB."""
    linear = Color(material.diffuse_color[:3] if material else (0.8, 0.8, 0.8))
    return np.array(linear.from_scene_linear_to_srgb()).clip(0, 1)
