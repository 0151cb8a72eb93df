"""The arrays of anything in a world."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from . import _native

if TYPE_CHECKING:
    from ._world import World


class Surface:
    """A view of a body, a collider, a tool or free liquid, which follows its world from step to step.

    Each array is a read-only copy of the moment at which it is asked for. Later steps and tears leave it as it is.
    """

    def __init__(self, world: "World", name: str) -> None:
        self._world, self._name = world, name

    @property
    def _now(self) -> _native.Surface:
        return self._world._surface(self._name)

    @property
    def name(self) -> str:
        """As in the scene."""
        return self._name

    @property
    def positions(self) -> NDArray[np.float64]:
        """(n, 3), in m. A tear or a crack appends vertices; only sculpted clay and free liquid renumber theirs."""
        return np.frombuffer(self._now.positions(), np.float64).reshape(-1, 3)

    @property
    def triangles(self) -> NDArray[np.int32]:
        """(m, 3) indices into `positions`."""
        return np.frombuffer(self._now.triangles(), np.int32).reshape(-1, 3)

    @property
    def uvs(self) -> NDArray[np.float32] | None:
        """(m, 3, 2), at each triangle's corners, if it has any."""
        uvs = self._now.uvs()
        return np.frombuffer(uvs, np.float32).reshape(-1, 3, 2) if uvs else None

    @property
    def colors(self) -> NDArray[np.float32] | None:
        """(n, 3), in linear RGB, if its vertices have colours."""
        colors = self._now.colors()
        return np.frombuffer(colors, np.float32).reshape(-1, 3) if colors else None

    def __repr__(self) -> str:
        return f"<slake.{type(self).__name__} {self._name!r}>"


class Body(Surface):
    """A view of a cloth, a rod, a soft or rigid body, or a lump of clay."""

    @property
    def velocities(self) -> NDArray[np.float32]:
        """(n, 3), in m/s."""
        return np.frombuffer(self._now.velocities(), np.float32).reshape(-1, 3)

    @property
    def attributes(self) -> dict[str, NDArray[np.float32]]:
        """(n,) arrays by name, as in the caches: `mass` in kg, `tension` in N/m, `wetness`, `moisture` and others."""
        return {name: np.frombuffer(values, np.float32) for name, values in self._now.attributes()}

    @property
    def source(self) -> NDArray[np.int32] | None:
        """(n,), the vertex of the input mesh that each descends from, or -1. `None` if the body keeps no record."""
        source = self._now.source()
        return np.frombuffer(source, np.int32) if source else None

    @property
    def material_indices(self) -> NDArray[np.int32] | None:
        """(m,), each triangle's material, if it has several."""
        indices = self._now.material_indices()
        return np.frombuffer(indices, np.int32) if indices else None

    @property
    def crack(self) -> NDArray[np.bool_] | None:
        """(m,), whether each triangle of clay is on a crack's wall. `None` for other bodies."""
        crack = self._now.crack()
        return np.frombuffer(crack, np.bool_) if crack else None

    @property
    def controls(self) -> NDArray[np.float64] | None:
        """(k, 3), in m: the control points of a soft body's lattice, for `World.grab`. `None` for other bodies."""
        points = self._world._native.controls(self._name)
        return np.frombuffer(points, np.float64).reshape(-1, 3) if points else None

    @property
    def mass(self) -> float:
        """In kg, dry."""
        return self._world._native.statuses()[self._name][0]

    @property
    def pieces(self) -> int:
        """How many separate pieces it is in."""
        return self._world._native.statuses()[self._name][1]
