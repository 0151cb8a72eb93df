# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes a body's pin go where its own animation takes the pinned vertices: by keyframes, a parent or an armature.

A pin moves as one piece, so each frame gets the rigid motion that fits those vertices best (Kabsch 1976).
"""

from typing import Any

import numpy as np
from mathutils import Euler, Matrix
from numpy.typing import NDArray

# How much the last frame's turn counts, beside the vertices. It settles the turn of those that lie on a line.
_INERTIA = 1e-9


class PinPath:
    """`start` is every vertex of the body on the first frame, in m, and `weights` are those of the pin's group."""

    def __init__(self, start: NDArray[Any], weights: NDArray[Any]) -> None:
        self.vertices = np.flatnonzero(weights)
        self._start, self._weights = start[self.vertices], weights[self.vertices]
        self._turn, self._angles = np.eye(3), Euler()
        self.keys: list[dict[str, Any]] = []
        self.moves = False
        # The farthest that a firmly pinned vertex has been from where its animation has it, in m.
        self.misfit = 0.0

    def add(self, time: float, positions: NDArray[Any]) -> None:
        """Takes every vertex of the body at a later `time`, in s."""
        now = positions[self.vertices]
        self.moves |= not np.array_equal(now, self._start)
        mean_then, mean_now = (np.average(points, axis=0, weights=self._weights) for points in (self._start, now))
        spread = ((now - mean_now).T * self._weights) @ (self._start - mean_then)
        left, _, right = np.linalg.svd(spread + _INERTIA * (np.linalg.norm(spread) or 1) * self._turn)
        self._turn = left @ np.diag([1, 1, np.sign(np.linalg.det(left @ right))]) @ right
        self._angles = Matrix(self._turn.tolist()).to_euler("XYZ", self._angles)

        # A pin turns about the middle of the box round its vertices.
        pivot = (self._start.min(axis=0) + self._start.max(axis=0)) / 2
        translate = self._turn @ (pivot - mean_then) + mean_now - pivot
        self.keys.append({"time": time, "translate": translate, "rotate": np.degrees(self._angles)})
        misses = np.linalg.norm((self._start - mean_then) @ self._turn.T + mean_now - now, axis=1)
        self.misfit = max(self.misfit, (misses * self._weights).max())
