"""Writes examples/assets/mould.obj: a fluted jelly in two tiers, 12 cm wide, standing on y = 0."""

import math
from pathlib import Path

FLUTES = 8
AROUND = 64
# Radius and height in mm, and the flutes' depth as a share of the radius; from the base's middle to the top's.
PROFILE = [
    (20, 0, 0), (38, 0, 0.04), (53, 0, 0.09), (55, 2, 0.09), (54, 12, 0.09), (52.5, 23, 0.09), (51, 33, 0.09),
    (49, 39, 0.09), (45.5, 42.5, 0.09), (41, 44, 0.09), (38, 46, 0.1), (36.5, 51, 0.1), (35, 61, 0.1),
    (33.5, 70, 0.1), (31, 76, 0.1), (27, 79.5, 0.1), (21, 80.5, 0.08), (14, 79, 0.04), (7, 77, 0),
]  # fmt: skip
POLES = [0, 76]


def main() -> None:
    points = []
    for radius, height, depth in PROFILE:
        for step in range(AROUND):
            angle = math.tau * step / AROUND
            lobe = math.sqrt(math.cos(FLUTES * angle / 2) ** 2 + 0.08)
            reach = radius * (1 + 2 * depth * (lobe - 0.7))
            points.append((reach * math.sin(angle), height, reach * math.cos(angle)))
    base, top = len(points), len(points) + 1
    points += [(0, height, 0) for height in POLES]

    faces: list[tuple[int, ...]] = []
    for step in range(AROUND):
        beside, last = (step + 1) % AROUND, base - AROUND
        faces += [(base, beside, step), (top, last + step, last + beside)]
        for ring in range(0, last, AROUND):
            faces.append((ring + step, ring + beside, ring + AROUND + beside, ring + AROUND + step))

    lines = ["v " + " ".join(f"{round(mm / 1000, 5) + 0.0:g}" for mm in point) for point in points]
    lines += ["f " + " ".join(str(corner + 1) for corner in face) for face in faces]
    (Path(__file__).parent.parent / "examples/assets/mould.obj").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
