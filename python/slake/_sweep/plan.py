"""The points of a grid, and the job for each."""

import contextlib
import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._errors import InputError
from .._source import Source
from .job import Job

MAX_JOBS = 10_000


@dataclass
class Point:
    """One combination of values, and what has come of it."""

    values: dict[str, Any]
    job: Job | None = None
    # Changes with anything that could change the job's files, and with nothing else.
    digest: str = ""
    # Once it is done: its folder's name within the sweep's, and its figures.
    folder: str | None = None
    figures: Mapping[str, Any] | None = None
    was_skipped: bool = False
    error: str | None = None


def axes(grid: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
    """The values of each key as a list, if they make a grid within the limit."""
    if not isinstance(grid, Mapping) or not grid:
        raise InputError('grid: expected a dict of keys and their values, such as {"cloth.strength": [200, 400]}')
    lists = {}
    for key, values in grid.items():
        if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"{key}: expected a list of values to try, found {values!r}")
        lists[key] = list(itertools.islice(values, MAX_JOBS + 1))
        if not lists[key]:
            raise InputError(f"{key}: there is no value to try")
    if math.prod(map(len, lists.values())) > MAX_JOBS:
        raise InputError(f"the grid is over the limit of {MAX_JOBS} jobs")
    return lists


def points(template: Job, grid: Mapping[str, list[Any]]) -> list[Point]:
    """Every combination, with the last key changing fastest. One whose scene cannot be read has an `error`."""
    known_files: dict[str, bytes] = {}
    found = [Point(dict(zip(grid, values))) for values in itertools.product(*grid.values())]
    for point in found:
        try:
            _prepare(point, template, template.source.overridden(point.values), known_files)
        except InputError as error:
            point.error = str(error)
    # Then the fault is in the scene or a key, and not in some value.
    if all(point.error for point in found):
        raise InputError(found[0].error)
    _refuse_hidden_keys(template, grid, found)
    return found


def _refuse_hidden_keys(template: Job, grid: Mapping[str, list[Any]], found: list[Point]) -> None:
    """Two keys may name one value, as `air.wind.x` and `air.wind` do. The table would then show values never used."""
    digests = np.array([point.digest for point in found]).reshape([len(values) for values in grid.values()])
    for axis, (key, values) in enumerate(list(grid.items())[:-1]):
        if len(values) > 1 and (digests == digests.take([0], axis)).all():
            alone = set()
            for value in values:
                with contextlib.suppress(InputError):
                    alone.add(template.source.overridden({key: value}).read().digest)
            if len(alone) > 1:
                raise InputError(f"varying `{key}` changes nothing, because a later key of the grid replaces it")


def _prepare(point: Point, template: Job, source: Source, known_files: dict[str, bytes]) -> None:
    scene = source.read()
    point.job = replace(template, source=source.packed(scene, known_files))
    identity = [scene.digest, template.formats, template.preview, template.version]
    point.digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
