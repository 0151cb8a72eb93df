# SPDX-License-Identifier: GPL-3.0-or-later
"""What is read of each kind of object on every frame after the first, and what that adds to its table."""

from typing import Any, Protocol

import bpy
import numpy as np
from numpy.typing import NDArray

import slake

from .geometry import Sample
from .pins import PinPath
from .tables import Table

# A pin may be this share of its body's size from where its animation has it, without a warning.
_MOST_MISFIT = 0.01


class Track(Protocol):
    def add(self, time: float, depsgraph: bpy.types.Depsgraph) -> None:
        """Reads the current frame, which is so many seconds into the shot."""

    def finish(self, table: Table) -> str | None:
        """Completes the object's table, and may return a warning."""


def start(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Track | None:
    """The object's track, from the current frame. `None` if it needs none."""
    settings = obj.slake
    if settings.kind == "COLLIDER":
        return _Collider(obj, depsgraph)
    if settings.kind in ("CLOTH", "SOFT") and settings.pin_group:
        return None if settings.pin_follows else _Pinned(obj, depsgraph)
    return _Still(obj, depsgraph)


def _positions(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, count: int) -> NDArray[Any]:
    positions: NDArray[Any] = Sample(obj, depsgraph).positions
    if len(positions) != count:
        raise slake.InputError(f"it must keep its vertices, but they change on frame {depsgraph.scene.frame_current}")
    return positions


class _Collider:
    def __init__(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> None:
        sample = Sample(obj, depsgraph)
        self._obj, self._triangles, self._poses = obj, sample.triangles(), [sample.positions]

    def add(self, time: float, depsgraph: bpy.types.Depsgraph) -> None:
        last = self._poses[-1]
        pose = _positions(self._obj, depsgraph, len(last))
        # A pose that repeats is the very same array, so a still collider takes no memory and is easily told.
        self._poses.append(last if np.array_equal(pose, last) else pose)

    def finish(self, table: Table) -> str | None:
        poses = self._poses[0] if self._poses[-1] is self._poses[0] else np.array(self._poses)
        table["shape"] = {"mesh": {"file": slake.Mesh(poses, self._triangles), "unit": "m"}}
        return None


class _Pinned:
    def __init__(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> None:
        sample = Sample(obj, depsgraph)
        self._obj, self._start = obj, sample.positions
        # A vertex on no face is no part of the body.
        weights = sample.weights(obj.slake.pin_group) * np.isin(range(len(self._start)), sample.triangles())
        if not weights.any():
            raise slake.InputError(f'its vertex group "{obj.slake.pin_group}" has no vertex of a face')
        self._path = PinPath(sample.positions, weights)

    def add(self, time: float, depsgraph: bpy.types.Depsgraph) -> None:
        self._path.add(time, _positions(self._obj, depsgraph, len(self._start)))

    def finish(self, table: Table) -> str | None:
        path = self._path
        if path.moves:
            # Naming the vertices keeps the pin's pivot where it is, whatever vertices refinement adds.
            table["pin"][0] |= {"region": {"vertices": path.vertices}, "motion": path.keys}
        if path.misfit <= _MOST_MISFIT * np.ptp(self._start, axis=0).max():
            return None
        return f"has pins that move as one piece, up to {path.misfit:.3f} m off its animation; try following a collider"


class _Still:
    """What cannot be animated is watched, so that its animation is not dropped in silence."""

    def __init__(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> None:
        self._obj, self._moves = obj, False
        self._start = self._place(depsgraph)

    def _place(self, depsgraph: bpy.types.Depsgraph) -> Any:
        if self._obj.slake.kind == "POUR":
            return np.array(self._obj.evaluated_get(depsgraph).matrix_world)
        return Sample(self._obj, depsgraph).positions

    def add(self, time: float, depsgraph: bpy.types.Depsgraph) -> None:
        self._moves = self._moves or not np.array_equal(self._start, self._place(depsgraph))

    def finish(self, table: Table) -> str | None:
        return "is animated, but only its first frame is used" if self._moves else None
