"""Draws examples/assets/gingerbread.png, the figure of the `clay-2d` example."""

from pathlib import Path

from PIL import Image, ImageDraw

Color = tuple[int, int, int]
Point = tuple[float, float]

SIDE, OVERSAMPLING = 256, 4
DOUGH, SHIRT, ICING = (226, 160, 104), (104, 166, 214), (255, 248, 232)

picture = Image.new("RGBA", (SIDE * OVERSAMPLING, SIDE * OVERSAMPLING), (*DOUGH, 0))
pen = ImageDraw.Draw(picture)


def disc(x: float, y: float, radius: float, color: Color) -> None:
    pen.ellipse([OVERSAMPLING * edge for edge in (x - radius, y - radius, x + radius, y + radius)], color)


def limb(start: Point, end: Point, radius: float, color: Color) -> None:
    for step in range(101):
        x, y = (a + (b - a) * step / 100 for a, b in zip(start, end, strict=True))
        disc(x, y, radius, color)


for side in (-1, 1):
    limb((128 + 18 * side, 160), (128 + 40 * side, 232), 19, DOUGH)
    limb((128, 98), (128 + 108 * side, 98), 14, DOUGH)
    limb((128, 98), (128 + 52 * side, 98), 14, SHIRT)
limb((128, 110), (128, 150), 36, SHIRT)
disc(128, 46, 34, DOUGH)
for x, y in ((116, 42), (140, 42), (128, 108), (128, 132), (128, 156)):
    disc(x, y, 5, ICING)
picture.resize((SIDE, SIDE), Image.Resampling.BOX).save(
    Path(__file__).parent.parent / "examples/assets/gingerbread.png", optimize=True
)
