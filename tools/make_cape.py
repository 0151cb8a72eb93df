"""Writes examples/assets/cape.obj: a flared cape that clears the shoulders of figure.glb."""

import math
from pathlib import Path

# From the collar down: height, half width, half depth (all in m), and the angle round the back in degrees.
PROFILE = [
    (1.510, 0.080, 0.080, 290),
    (1.497, 0.160, 0.105, 250),
    (1.480, 0.245, 0.125, 215),
    (1.410, 0.300, 0.145, 190),
    (1.250, 0.350, 0.190, 180),
    (1.050, 0.400, 0.250, 175),
    (0.850, 0.450, 0.310, 175),
    (0.650, 0.500, 0.370, 175),
    (0.450, 0.550, 0.430, 175),
]
GORES = 14


def main() -> None:
    lines = ["# A cape for figure.glb, written by tools/make_cape.py."]
    for height, width, depth, span in PROFILE:
        for gore in range(GORES + 1):
            angle = math.radians(span) * (gore / GORES - 0.5)
            lines.append(f"v {width * math.sin(angle):.4f} {height:.4f} {-depth * math.cos(angle):.4f}")
            lines.append(f"vt {gore / GORES:.4f} {height / PROFILE[0][0]:.4f}")
    for ring in range(len(PROFILE) - 1):
        for gore in range(GORES):
            first = ring * (GORES + 1) + gore + 1
            corners = (first, first + 1, first + GORES + 2, first + GORES + 1)
            lines.append("f " + " ".join(f"{corner}/{corner}" for corner in corners))
    (Path(__file__).parent.parent / "examples/assets/cape.obj").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
