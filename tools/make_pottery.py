"""Writes the pot and the crockery of the examples: python tools/make_pottery.py examples/assets"""

import itertools
import math
import sys
from collections.abc import Sequence
from pathlib import Path

Profile = Sequence[tuple[float, float]]

SEGMENTS = 48


def smoothed(profile: Profile, rounds: int = 2) -> Profile:
    """Cuts each corner, and keeps both ends (Chaikin 1974)."""
    for _ in range(rounds):
        cuts = [
            (r0 + (r1 - r0) * share, y0 + (y1 - y0) * share)
            for (r0, y0), (r1, y1) in itertools.pairwise(profile)
            for share in (0.25, 0.75)
        ]
        profile = [profile[0], *cuts[1:-1], profile[-1]]
    return profile


def turned(profile: Profile) -> str:
    """An OBJ, in mm, of (radius, height) points that run from the axis, round the outside upwards, to the axis."""
    rings = profile[1:-1]
    lines = ["# Made by tools/make_pottery.py. In mm.", f"v 0 {profile[0][1]:g} 0", f"v 0 {profile[-1][1]:g} 0"]
    for radius, height in rings:
        for step in range(SEGMENTS):
            angle = 2 * math.pi * step / SEGMENTS
            lines.append(f"v {radius * math.sin(angle):.2f} {height:.2f} {radius * math.cos(angle):.2f}")

    def at(ring: int, step: int) -> int:
        return 3 + ring * SEGMENTS + step % SEGMENTS

    last = len(rings) - 1
    for step in range(SEGMENTS):
        lines.append(f"f 1 {at(0, step + 1)} {at(0, step)}")
        lines += [f"f {at(r, step)} {at(r, step + 1)} {at(r + 1, step + 1)} {at(r + 1, step)}" for r in range(last)]
        lines.append(f"f 2 {at(last, step)} {at(last, step + 1)}")
    return "\n".join(lines) + "\n"


POT_OUTSIDE = [(0, 0), (12, 0), (24, 0), (38, 18), (41, 38), (27, 56), (33, 68)]
POT = [*POT_OUTSIDE, (23, 68), (17, 56), (30, 37), (27, 21), (17, 11), (0, 11)]
PLATE = [(0, 0), (30, 0), (60, 0), (75, 8), (102, 16), (100, 21), (72, 13), (58, 5), (0, 5)]
CUP = [(0, 0), (14, 0), (28, 0), (38, 25), (42, 75), (37, 75), (33, 26), (23, 6), (0, 6)]

if __name__ == "__main__":
    for name, profile in (("pot", POT), ("plate", PLATE), ("cup", CUP)):
        Path(sys.argv[1], f"{name}.obj").write_text(turned(smoothed(profile)))
