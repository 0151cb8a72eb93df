"""Writes examples/assets/shirt.json: the sewing pattern of a sleeveless shirt for figure.glb, as GarmentCode has it.

Lengths are in cm. The front and the back are one panel each, and are held before and behind the figure.
"""

import json
from pathlib import Path
from typing import Any

HEM, LENGTH = 88, 59  # The hem's height, and from there to the top of the shoulder.
WIDTHS = 25, 23, 16, 8  # From the middle to the hem's end, the armpit, the shoulder's tip and the neck.
ARMHOLE, SLOPE = 23, 3


def panel(neck: float, z: float) -> dict[str, Any]:
    """Its edges run anticlockwise from outside: hem, side, armhole, shoulder, neck, shoulder, armhole, side."""
    half = list(zip(WIDTHS, (0, LENGTH - ARMHOLE, LENGTH - SLOPE, LENGTH), strict=True))
    vertices = [(-half[0][0], 0), *half, *((-x, y) for x, y in half[:0:-1])]
    edges: list[dict[str, Any]] = [{"endpoints": [k, (k + 1) % len(vertices)]} for k in range(len(vertices))]
    for index, control in ((2, (0.25, 0.25)), (4, (0.5, neck / WIDTHS[3])), (6, (0.75, 0.25))):
        edges[index]["curvature"] = {"type": "quadratic", "params": [control]}
    return {"translation": [0, HEM, z], "rotation": [0, 0 if z > 0 else 180, 0], "vertices": vertices, "edges": edges}


def main() -> None:
    stitches = [[{"panel": "front", "edge": edge}, {"panel": "back", "edge": 8 - edge}] for edge in (1, 3, 5, 7)]
    pattern = {"panels": {"front": panel(10, 24), "back": panel(3, -18)}, "stitches": stitches}
    text = json.dumps({"pattern": pattern, "properties": {"units_in_meter": 100, "curvature_coords": "relative"}})
    (Path(__file__).parent.parent / "examples/assets/shirt.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
