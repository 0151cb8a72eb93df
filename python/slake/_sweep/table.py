"""The table of a sweep: a row for each point of the grid."""

import csv
import io
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from .plan import Point


def shown(value: object) -> str:
    """A value as a person would write it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key} = {shown(item)}' for key, item in value.items())}}}"
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def row(point: Point) -> dict[str, Any]:
    """A point's values, how its job ended, and its figures."""
    status = "failed" if point.folder is None else "skipped" if point.was_skipped else "done"
    return {**point.values, "status": status, "folder": point.folder, "error": point.error, **(point.figures or {})}


def filled(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The same rows, each with every column."""
    blank = dict.fromkeys(column for row in rows for column in row)
    return [blank | row for row in rows]


def as_csv(rows: list[dict[str, Any]]) -> bytes:
    """Rows that have been `filled`, under a line of headings."""
    out = io.StringIO()
    cells = (["" if cell is None else shown(cell) for cell in row.values()] for row in rows)
    csv.writer(out).writerows([rows[0], *cells])
    return out.getvalue().encode(errors="replace")
