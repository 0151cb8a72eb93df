"""The contact sheet: each job's last frame, all through one camera, over its values."""

import contextlib
import io
import math
import textwrap

from PIL import Image, ImageDraw, ImageFont

from .. import _native
from .._errors import Error
from .plan import Point
from .store import Store
from .table import shown

MAX_TILES = 400
_MAX_COLUMNS = 8
# In pixels.
_TILE = (400, 250)
_GAP = 8
_TEXT_HEIGHT = 15
_LINE_HEIGHT = 20
# As in the preview's own contact sheet.
_PAPER = (20, 22, 27)
_INK = (222, 226, 232)
_FAINT_INK = (140, 148, 162)
_BLANK = (40, 32, 36)
_ALARM = (240, 140, 130)


def draw(points: list[Point], last_axis: int, store: Store) -> bytes:
    """A PNG of the first points. A row has the `last_axis` values of the last key, if so many fit."""
    tiles, keys = points[:MAX_TILES], list(points[0].values)
    fits = 1 < last_axis <= (_MAX_COLUMNS if len(keys) > 1 else 4)
    columns = last_axis if fits else math.ceil(math.sqrt(len(tiles)))
    pitch = (_TILE[0] + _GAP, _TILE[1] + _LINE_HEIGHT * len(keys) + 2 * _GAP)
    footer = _LINE_HEIGHT * (len(tiles) < len(points))
    size = (_GAP + columns * pitch[0], _GAP + math.ceil(len(tiles) / columns) * pitch[1] + footer)
    sheet, series = Image.new("RGB", size, _PAPER), _common_view(tiles, store)
    pen = ImageDraw.Draw(sheet)
    pen.font = ImageFont.load_default(_TEXT_HEIGHT)
    for index, point in enumerate(tiles):
        left, top = _GAP + index % columns * pitch[0], _GAP + index // columns * pitch[1]
        if series and (world := _last_frame(point, store)):
            sheet.paste(Image.open(io.BytesIO(series.draw(world, (_TILE, None, None, None)))), (left, top))
        else:
            pen.rectangle((left, top, left + _TILE[0] - 1, top + _TILE[1] - 1), _BLANK)
            reason = f"Failed: {point.error.splitlines()[0]}" if point.error else "The last frame cannot be read."
            pen.text((left + 2 * _GAP, top + 2 * _GAP), textwrap.fill(reason, 46, max_lines=10), _ALARM)
        for line, (key, value) in enumerate(point.values.items()):
            y = top + _TILE[1] + _GAP // 2 + line * _LINE_HEIGHT
            label = _shortened(pen, key, 0.6 * _TILE[0]) + "  "
            indent = pen.textlength(label)
            pen.text((left + 2, y), label, _FAINT_INK)
            pen.text((left + 2 + indent, y), _shortened(pen, shown(value), _TILE[0] - indent - 4), _INK)
    if footer:
        pen.text((_GAP, size[1] - footer - 4), f"The first {len(tiles)} of {len(points)}. The table has all.", _INK)
    out = io.BytesIO()
    sheet.save(out, "PNG")
    return out.getvalue()


def _last_frame(point: Point, store: Store) -> _native.World | None:
    if point.job and point.folder:
        with contextlib.suppress(Error, OSError):
            return _native.World.restore(point.job.source.read(), [], store.state(point.folder), None)
    return None


def _common_view(points: list[Point], store: Store) -> _native.Series | None:
    """Holds one world at a time, at the price of restoring each twice."""
    series = None
    for point in points:
        if point.job and (world := _last_frame(point, store)):
            series = series or _native.Series.of_start(point.job.source.read())
            series.include(world)
    return series


def _shortened(pen: ImageDraw.ImageDraw, text: str, width: float) -> str:
    """`text` on one line of up to `width` pixels. Its end is kept, because paths and keys differ there."""
    line = kept = " ".join(text.split())[-200:]
    while pen.textlength(line) > width:
        kept = kept[1:]
        line = f"...{kept}"
    return line
