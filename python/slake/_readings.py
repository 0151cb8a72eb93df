"""What a world tells its program."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _native


@dataclass(frozen=True)
class Event:
    """Something that happened in a world. Later versions may add kinds, so test for those that you want."""

    body: str
    """The name of the body that it happened to."""
    time: float
    """In s."""


@dataclass(frozen=True)
class Tear(Event):
    """A vertex of cloth split in two. Its indices are those of the simulated mesh, and hold for good."""

    position: tuple[float, float, float]
    """In m."""
    parent: int
    """The vertex that split."""
    vertex: int
    """The new one."""
    cut: bool
    """Whether it was cut, and not torn by tension."""
    tension: float
    """The greatest that the cloth round it bore just before, in N/m."""


@dataclass(frozen=True)
class Ledger:
    """The mass balance of all liquid since the start, in kg. `supplied` is the sum of the others."""

    supplied: float
    held: float
    free: float
    evaporated: float
    lost: float


@dataclass(frozen=True, eq=False)
class Wrench:
    """What has pushed on something in the last step, on average."""

    force: NDArray[np.float64]
    """In N."""
    torque: NDArray[np.float64]
    """About the `center`, in N m."""
    center: NDArray[np.float64]
    """In m: a body's centre of mass, a collider's origin, or the mean of a pin's points."""


@dataclass(frozen=True, eq=False)
class Contact:
    """A place at which two things have touched in the last step."""

    body: str
    """The name of a body."""
    other: str
    """That of another body or of a collider. A collider that has none goes by its key, such as `collider[0]`."""
    position: NDArray[np.float64]
    """In m."""
    normal: NDArray[np.float64]
    """Of unit length, from the other to the body."""
    force: NDArray[np.float64]
    """On the body, with friction, on average over the step. In N."""


@dataclass(frozen=True, eq=False)
class RayHit:
    """Where a ray first meets a surface."""

    name: str
    """That of the body or the collider, as in a `Contact`."""
    distance: float
    """From the ray's origin, in m."""
    position: NDArray[np.float64]
    """In m."""
    normal: NDArray[np.float64]
    """Of unit length, on the side from which the ray came."""
    triangle: int | None
    """Among those of its `Buffers`. A built-in shape is met exactly, and has none."""


@dataclass(frozen=True, eq=False)
class Bone:
    """One bone of a skeleton."""

    name: str
    """It is empty if it has none."""
    parent: int | None
    """The index of an earlier bone."""
    pose: NDArray[np.float64]
    """(4, 4), from its own coordinates to the world's. Its place, in m, is in the last column."""


@dataclass(frozen=True, eq=False)
class Buffers:
    """The mesh of a body or a collider at one moment, in world space. Its arrays are read-only, and never change."""

    positions: NDArray[np.float32]
    """(n, 3), in m."""
    normals: NDArray[np.float32]
    """(n, 3), of unit length."""
    indices: NDArray[np.uint32]
    """(m, 3), the vertices of each triangle."""
    revision: int
    """It changes when the indices or the number of vertices do, and only then. It has no order."""


class _Loan:
    """Shows NumPy some rows of three at an address, and keeps their owner alive."""

    def __init__(self, owner: _native.Buffers, address: int, rows: int, kind: type) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, True),
            "shape": (rows, 3),
            "typestr": np.dtype(kind).str,
        }


def borrow(native: _native.Buffers) -> Buffers:
    kinds = np.float32, np.float32, np.uint32
    positions, normals, indices = (np.asarray(_Loan(native, *it, kind)) for it, kind in zip(native.arrays(), kinds))
    return Buffers(positions, normals, indices, native.revision())
