"""What the node does, in plain lists and Maya's units."""

import math
from dataclasses import dataclass

import numpy as np

import slake

from .timeline import Timeline, Values

# Maya's API counts in centimetres, whatever the user's unit.
_METRES = 0.01
# In m/s2.
_GRAVITY = 9.81
# The force acts as more gravity, and a scene takes up to this much along an axis.
_MOST_GRAVITY = 1e4

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Polygons:
    """A mesh as `MFnMesh` gives and takes it."""

    points: list[Triple]
    """In cm."""
    counts: list[int]
    """How many corners each face has."""
    corners: list[int]
    """The vertex at each corner, face after face."""
    us: list[float]
    vs: list[float]
    uv_ids: list[int]
    """Each corner's place in `us` and `vs`. The UVs count only if every corner has one."""


@dataclass(frozen=True)
class Setup:
    """What the cloth starts with."""

    mesh: Polygons
    triangle_counts: list[int]
    """How many triangles each face is cut into."""
    triangle_corners: list[int]
    pins: list[int]
    density: float
    """In kg/m2."""
    fps: float
    up: Triple


@dataclass(frozen=True)
class Controls:
    """What may change while it plays. The units are those of the scene reference."""

    stretch: float
    shear: float
    bending: float
    damping: float
    tear_strength: float
    """0 is for never."""
    force_strength: float
    """In N, spread over the whole cloth by its mass."""
    force_direction: Triple
    wind_speed: float
    wind_direction: Triple


class Cloth:
    """One piece of cloth on a timeline."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        table = {"name": "cloth", "shape": {"mesh": {"file": _mesh(setup), "unit": "m"}}, "density": setup.density}
        table["pin"] = [{"region": {"vertices": setup.pins}}] if setup.pins else []
        self._timeline = Timeline(slake.World({"world": {"fps": setup.fps}, "cloth": [table]}))
        self._body = self._timeline.world["cloth"]
        self._mass = self._body.mass

    def seek(self, seconds: float, controls: Controls) -> None:
        """Goes to the frame that is nearest to so long after the start. See `Timeline.seek`."""
        self._timeline.seek(round(seconds * self.setup.fps), self._values(controls))

    def _values(self, controls: Controls) -> Values:
        if controls.force_strength > (most := (_MOST_GRAVITY - _GRAVITY) * self._mass):
            raise slake.InputError(
                f"a force of {controls.force_strength:g} N is too much for cloth of {1e3 * self._mass:.3g} g, "
                f"which takes up to {most:.3g} N\n  help: model at true size; one of Maya's centimetres is a centimetre"
            )
        push = _along(controls.force_direction, controls.force_strength / self._mass, "force")
        return {
            "cloth.0.stretch": controls.stretch,
            "cloth.0.shear": controls.shear,
            "cloth.0.bending": controls.bending,
            "cloth.0.damping": controls.damping,
            "cloth.0.strength": controls.tear_strength or math.inf,
            "world.gravity": [pushed - _GRAVITY * up for pushed, up in zip(push, self.setup.up)],
            "air.wind": _along(controls.wind_direction, controls.wind_speed, "wind"),
        }

    def polygons(self) -> Polygons:
        """The cloth as it is now, in triangles."""
        triangles, uvs = self._body.triangles, self._body.uvs
        # Corners of one vertex that share a place must share an id, or Maya sees every face as an island.
        corners = np.zeros((0, 3)) if uvs is None else np.column_stack([uvs.reshape(-1, 2), triangles.ravel()])
        places, ids = np.unique(corners, axis=0, return_inverse=True)
        return Polygons(
            points=[(x, y, z) for x, y, z in (self._body.positions / _METRES).tolist()],
            counts=[3] * len(triangles),
            corners=triangles.ravel().tolist(),
            us=places[:, 0].tolist(),
            vs=places[:, 1].tolist(),
            uv_ids=ids.ravel().tolist(),
        )


def _along(direction: Triple, size: float, what: str) -> list[float]:
    length = math.hypot(*direction)
    if size and not length:
        raise slake.InputError(f"the {what} has a strength but no direction")
    return [part * size / length if size else 0.0 for part in direction]


def _mesh(setup: Setup) -> slake.Mesh:
    mesh, uvs = setup.mesh, None
    if mesh.corners and len(mesh.uv_ids) == len(mesh.corners):
        faces = np.arange(len(mesh.counts))
        uv_at = dict(zip(zip(faces.repeat(mesh.counts).tolist(), mesh.corners), mesh.uv_ids))
        triangle_faces = faces.repeat(setup.triangle_counts).repeat(3).tolist()
        ids = [uv_at[corner] for corner in zip(triangle_faces, setup.triangle_corners)]
        uvs = np.column_stack([mesh.us, mesh.vs])[ids].reshape(-1, 3, 2)
    points, triangles = np.reshape(mesh.points, (-1, 3)), np.array(setup.triangle_corners, int).reshape(-1, 3)
    return slake.Mesh(points * _METRES, triangles, uvs=uvs)
