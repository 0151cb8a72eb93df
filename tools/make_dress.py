"""Writes examples/assets/dress.obj: a pleated dress for figure.glb, as a clothing program would export it.

It lies round the figure's bind pose, and its UVs are its flat pattern, in m. The bodice has eight panels and two
straps. The skirt is twice as wide as the waist, on which its knife pleats lie three layers deep without being joined.
"""

from pathlib import Path

import numpy as np

from make_figure import Array, X, Y, Z, distance, unit

COLUMNS, PANELS = 72, 8
WAIST, BODICE_ROWS = 1.11, 20  # The waist's height in m.
EASE = 0.007  # Between the bodice and the skin, in m.
STRAP_COLUMNS, STRAP_ROWS = range(7, 11), 24
LENGTH, SKIRT_ROWS, FLARE = 0.56, 40, np.radians(19)
PLEAT = [1] * 6 + [-1] * 2  # The skirt's way along the waist, column by column.
LAYER_GAP = (
    0.0003,
    0.006,
)  # From the innermost layer of a pleat to the outermost, in m: at the waist, and further down.


def on_figure(origins: Array, directions: Array) -> Array:
    """Where rays from inside the figure are first `EASE` above its skin."""
    points = origins + 0 * directions
    for _ in range(60):
        points = points + 0.5 * (EASE - distance(points))[..., None] * directions
    return np.asarray(points)


def bodice() -> Array:
    """Rows from the waist up, of columns from the front round to the front. It is cut low under the arms."""
    angles = np.linspace(0, 2 * np.pi, COLUMNS + 1)[:, None]
    top = 1.345 - 0.105 * np.sin(angles) ** 8
    heights = WAIST + np.linspace(0, 1, BODICE_ROWS + 1)[:, None, None] * (top - WAIST)
    return on_figure(heights * Y, unit(1.3 * np.sin(angles) * X + np.cos(angles) * Z))


def strap(front: Array, back: Array) -> Array:
    """Over a shoulder, between two stretches of the bodice's top."""
    angles = np.linspace(0, np.pi, STRAP_ROWS + 1)[:, None, None]
    grid = on_figure(front * (X + Y), np.sin(angles) * Y + np.cos(angles) * Z)
    grid[0], grid[-1] = front, back
    return grid


def unroll(grid: Array) -> Array:
    """A narrow panel laid flat. Its rows keep their lengths, and their angles with its middle column."""
    middle = grid.shape[1] // 2
    spine, rises = grid[:, middle], np.linalg.norm(np.diff(grid[:, middle], axis=0), axis=-1)
    steps = np.diff(grid, axis=1)
    up = np.sum(steps * unit(np.gradient(spine, axis=0))[:, None], axis=-1)
    flat = np.stack([np.sqrt(np.sum(steps**2, axis=-1) - up**2), up], axis=-1)
    rows = np.cumsum(np.pad(flat, ((0, 0), (1, 0), (0, 0))), axis=1)
    return np.asarray(rows - rows[:, [middle]] + np.cumsum([0, *rises])[:, None, None] * (0, 1))


def skirt(waist: Array) -> tuple[Array, Array]:
    """Rows from the hem up, and their pattern. A surface of constant slope unrolls exactly, into a fan."""
    ring = waist[:-1]
    outward = unit(np.cross(np.roll(ring, -4, axis=0) - np.roll(ring, 4, axis=0), Y))
    way = np.cumsum([0, *PLEAT * (COLUMNS // sum(PLEAT))]) % COLUMNS
    slope = (np.sin(FLARE) * outward - np.cos(FLARE) * Y)[way]
    down = np.linspace(LENGTH, 0, SKIRT_ROWS + 1)[:, None, None]
    layer = np.resize([0, 0.25, 0.5, 0.75, 1, 1, 1, 0.5], len(way))[:, None] + 0.2
    grid = ring[way] + down * slope + layer * np.interp(down, (0, 0.08), LAYER_GAP) * outward[way]

    widths, turns = (np.linalg.norm(np.diff(it, axis=0), axis=-1) for it in (ring[way], slope))
    angles = np.cumsum([0, *turns])
    top = np.cumsum([0, *widths * np.exp(1j * (angles[:-1] + turns / 2))])
    fan = top - 1j * down[..., 0] * np.exp(1j * angles)
    return grid, np.stack([fan.real, fan.imag], axis=-1)


def panels() -> list[tuple[str, Array, Array]]:
    """Each one's group, its grid of places, and that of its pattern."""
    top, width = bodice(), COLUMNS // PANELS
    grids = [top[:, first : first + width + 1] for first in range(0, COLUMNS, width)]
    left = np.array(STRAP_COLUMNS)
    for front in (left, -left[::-1]):
        grids.append(strap(top[-1, front % COLUMNS], top[-1, (COLUMNS // 2 - front) % COLUMNS]))
    laid_out = [unroll(grid) + (0.15 * index - 0.7, -1) for index, grid in enumerate(grids)]
    return [("bodice", *it) for it in zip(grids, laid_out, strict=True)] + [("skirt", *skirt(top[0]))]


def main() -> None:
    lines, count = ["# A dress for figure.glb, written by tools/make_dress.py."], 1
    for group, grid, pattern in panels():
        lines.append(f"g {group}")
        lines += [f"v {x:z.5f} {y:z.5f} {z:z.5f}" for x, y, z in grid.reshape(-1, 3)]
        lines += [f"vt {u:z.5f} {v:z.5f}" for u, v in pattern.reshape(-1, 2)]
        numbers = count + np.arange(grid[..., 0].size).reshape(grid.shape[:2])
        quads = np.stack([numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]], axis=-1)
        lines += ["f " + " ".join(f"{corner}/{corner}" for corner in quad) for quad in quads.reshape(-1, 4)]
        count += numbers.size
    (Path(__file__).parent.parent / "examples/assets/dress.obj").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
