"""Bakes scenes with the real command, and reads what it wrote."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cache_readers import Array, Frame, read_obj, read_ply


@dataclass
class Bake:
    """A finished bake."""

    folder: Path
    frames: list[Any]
    """Those of its report."""

    @property
    def times(self) -> Array:
        """Of each frame, in s."""
        return np.array([frame["time"] for frame in self.frames])

    def mesh(self, frame: int = -1, body: str = "body") -> Frame:
        """A body in one frame, which may count from the end."""
        stem = f"{body}.{frame % len(self.frames):04}"
        ply = self.folder / "ply" / f"{stem}.ply"
        return read_ply(ply) if ply.exists() else read_obj(self.folder / "obj" / f"{stem}.obj")

    def points(self, frame: int = -1, body: str = "body") -> Array:
        """The same body's vertices."""
        return self.mesh(frame, body).points.astype(float)

    def moves(self) -> tuple[Array, Array]:
        """Where each vertex started, and how far it had moved by the end."""
        return self.points(0), self.points() - self.points(0)

    def figure(self, name: str) -> Array:
        """One of the body's figures in the report, by frame."""
        return np.array([frame["bodies"]["body"][name] for frame in self.frames])

    def ledger(self, account: str) -> Array:
        """One account of liquid, in kg by frame."""
        return np.array([frame["liquid"][account] for frame in self.frames])


@dataclass
class Lab:
    """The command, and a scratch folder for it."""

    slake: str
    folder: Path
    fabric: Path | None = None
    """A U3M physics file."""
    bakes: int = 0

    def bake(self, scene: str, formats: str = "ply") -> Bake:
        """Bakes the text of a scene file."""
        self.bakes += 1
        file, out = self.folder / f"{self.bakes}.toml", self.folder / str(self.bakes)
        file.write_text(scene, encoding="utf-8")
        flags = ["--out", str(out), "--format", formats, "--no-preview", "--threads", "1"]
        run = subprocess.run([self.slake, "run", file, *flags], capture_output=True, text=True, check=False)
        if run.returncode:
            raise RuntimeError(f"slake failed on this scene:\n{scene}\n{run.stderr}")
        return Bake(out, json.loads((out / "report.json").read_bytes())["frames"])

    def shape(self, points: Array, faces: Any, uvs: Array | None = None) -> str:
        """Writes a mesh for the next bake, and returns the line of a scene that names it."""
        lines = [f"v {x} {y} {z}" for x, y, z in points] + [f"vt {u} {v}" for u, v in ([] if uvs is None else uvs)]
        corner = "{0}" if uvs is None else "{0}/{0}"
        lines += ["f " + " ".join(corner.format(vertex + 1) for vertex in face) for face in faces]
        (self.folder / "mesh.obj").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return 'shape.mesh = "mesh.obj"'

    def sheet(
        self,
        size: tuple[float, float],
        cells: tuple[int, int],
        jitter: float = 0,
        warp: float = 0,
        chequered: bool = False,
    ) -> str:
        """A level sheet with random diagonals, whose inner vertices are shifted by up to `jitter` cells.

        Its warp is `warp` degrees off Z. If it is `chequered`, the diagonals alternate and so form straight lines.
        """
        random, (across, along) = np.random.RandomState(1), cells
        grid = np.array([(i, j) for j in range(along + 1) for i in range(across + 1)], float)
        inner = np.all((grid > 0) & (grid < cells), axis=1)
        grid[inner] += random.uniform(-jitter, jitter, grid[inner].shape)
        x, z = ((grid / cells - 0.5) * size).T
        faces = []
        for first in (j * (across + 1) + i for j in range(along) for i in range(across)):
            turn = sum(divmod(first, across + 1)) % 2 if chequered else random.randint(2)
            a, b, c, d = np.roll(first + np.array([0, across + 1, across + 2, 1]), turn)
            faces += [(a, b, c), (a, c, d)]
        uvs = (z + 1j * x) * np.exp(1j * np.radians(warp))
        return self.shape(np.c_[x, 0 * x, z], faces, np.c_[uvs.real, uvs.imag])


def mean_by(keys: Array, values: Array) -> tuple[Array, Array]:
    """Each key, to a micrometre, and the mean of the values that have it."""
    unique, index = np.unique(keys.round(6), return_inverse=True)
    return unique, np.bincount(index, values) / np.bincount(index)


def volume(mesh: Frame, above: float | None = None) -> float:
    """Within a closed mesh of triangles; or only what lies `above` a height, if the mesh does not overhang there."""
    a, b, c = mesh.points.astype(float)[mesh.corners.reshape(-1, 3)].transpose(1, 0, 2)
    heights = np.c_[a[:, 1], b[:, 1], c[:, 1]]
    if above is not None:
        heights = np.maximum(heights - above, 0)
    return float(np.cross(b - a, c - a)[:, 1] / 2 @ heights.mean(axis=1))
