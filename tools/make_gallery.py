"""Writes docs/gallery/NAME.jpg for each example: a telling frame of its preview."""

import argparse
import io
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parent.parent
SIZE = (320, 200)
MOST_BYTES = 12_000

# The time of each picture in s, and keys of `preview` that bring the camera closer. Any other example shows its end.
SHOTS: dict[str, tuple[float, list[str]]] = {
    "belly": (1.1, ["fov=30"]),
    "cannonball": (0.082, ["fov=24"]),
    "cape": (1.7, ["fov=28", "target=[0, 0.88, 0.8]"]),
    "clay-2d": (5, ["fov=28"]),
    "clay-3d": (6.2, ["fov=27", "target=[0.002, 0.017, 0]"]),
    "cushion": (2.8, ["fov=28"]),
    "drape": (2.9, ["camera=[0.7, 0.8, 1.15]", "target=[0, 0.25, 0]"]),
    "dress": (2.4, ["fov=30"]),
    "dropped-pot": (2, ["fov=16", "target=[0.15, 0.05, 0]"]),
    "drying-pot": (2, []),
    "fabrics": (1.3, ["fov=33"]),
    "gripper": (2.7, ["fov=32"]),
    "jelly": (1.9, ["camera=[0.16, 0.15, 0.22]", "target=[0.005, 0.04, 0]"]),
    "knot": (1.9, ["fov=14", "target=[0, 0.665, 0]"]),
    "layers": (2.5, ["fov=30"]),
    "mop": (3.6, ["fov=25", "target=[0.25, 0.2, 0]"]),
    "perforation": (2, ["camera=[0.6, 1.1, 1.85]", "target=[0.04, 0.98, 0]"]),
    "rain-on-sheet": (1.6, ["fov=27"]),
    "sculpt-and-dry": (7, ["fov=23", "target=[0.005, 0.01, 0]"]),
    "sewn-shirt": (1.1, ["fov=26"]),
    "sponge": (1.3, ["fov=27"]),
    "stains": (2.5, []),
    "tablecloth-trick": (0.3, []),
    "torn-flag": (4.2, []),
    "torn-jelly": (0.6, ["fov=27"]),
    "towel": (2, []),
    "washing-line": (2, []),
    "water-on-clay": (5, ["fov=27"]),
    "wet-cloth-on-clay": (4.5, ["fov=27"]),
    "wrung-mop": (2, ["fov=27", "target=[0, 0.2, 0]"]),
}


def last_tile(sheet: Image.Image) -> Image.Image:
    """A contact sheet's last frame, without the caption under it. Unlike the GIF's, it is in full colour."""
    right, bottom = sheet.width - 8, sheet.height - 34
    return sheet.crop((right - 480, bottom - 300, right, bottom))


def photograph(slake: str, scene: Path) -> Image.Image:
    """Bakes an example as far as its picture."""
    # The sheet's tiles have the shape of the GIF but not its size, so a tiny GIF saves time.
    keys = ["preview.size=[32, 20]"]
    if scene.stem in SHOTS:
        time, view = SHOTS[scene.stem]
        keys += [f"world.duration={time}", *(f"preview.{key}" for key in view)]
    with tempfile.TemporaryDirectory() as out:
        flags = ["--out", out, "--format", "none", *(f"--set={key}" for key in keys)]
        subprocess.run([slake, "run", scene, *flags], stdout=subprocess.DEVNULL, check=True)
        with Image.open(Path(out) / "preview.png") as sheet:
            return last_tile(sheet).resize(SIZE, Image.Resampling.LANCZOS)


def compress(picture: Image.Image) -> bytes:
    """The best JPEG that is small enough."""
    for quality in range(92, 0, -2):
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=quality, subsampling=0, optimize=True)
        if file.tell() <= MOST_BYTES:
            break
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slake", help="the command that bakes")
    parser.add_argument("names", nargs="*", help="examples; by default, all")
    arguments = parser.parse_args()
    examples, gallery = ROOT / "examples", ROOT / "docs/gallery"
    gallery.mkdir(exist_ok=True)
    for scene in [examples / f"{name}.toml" for name in arguments.names] or sorted(examples.glob("*.toml")):
        (gallery / f"{scene.stem}.jpg").write_bytes(compress(photograph(arguments.slake, scene)))


if __name__ == "__main__":
    main()
