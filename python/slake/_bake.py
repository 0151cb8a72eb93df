"""Bakes a scene into a folder, as `slake run` does."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from . import _native
from ._errors import InputError, warn
from ._scene import SceneLike, as_scene
from ._values import StrPath, absolute, check_callback, flag, text, thread_count


@dataclass(frozen=True)
class Progress:
    """How far a bake has come."""

    stage: str
    """`"baking"` frames, `"writing"` the caches, or `"drawing"` the preview's pictures."""
    done: int
    """How many of the stage's steps are behind it."""
    total: int
    """How many it has."""


def bake(
    scene: SceneLike,
    out: StrPath,
    *,
    formats: str | Iterable[str] | None = None,
    preview: bool = True,
    threads: int | None = None,
    resume: bool = False,
    from_frame: int | None = None,
    force: bool = False,
    progress: Callable[[Progress], object] | None = None,
) -> dict[str, Any]:
    """Bakes a scene into the folder `out`, as `slake run` does, and returns what its `report.json` holds.

    Other threads run meanwhile. Ctrl-C, or an exception from `progress`, stops it after the frame in hand, leaves
    caches that can be read and resumed, and is raised again.

    Args:
        scene: A `Scene`, or anything that one is made from.
        out: The folder. It is made if need be.
        formats: Such as `["usd", "ply"]`; an empty list for none. By default USD, or those of the resumed bake.
        preview: Whether to draw `preview.gif` and `preview.png`.
        threads: One for each core by default. The result is the same with any number.
        resume: Goes on with the bake in the folder, to the scene's `duration`, or starts one if there is none.
        from_frame: With `resume`, keeps the frames up to this one, and replaces the rest by those of `scene`.
        force: Replaces the bake in the folder.
        progress: Is called on the caller's thread after each frame and picture.

    Raises:
        InputError: If the scene is invalid, or the folder holds a bake and neither `resume` nor `force` is set.
        RunError: If the simulation breaks down, or a file cannot be written.
    """
    check_callback(progress, "progress")
    if from_frame is not None and (isinstance(from_frame, bool) or from_frame not in range(2**32)):
        raise InputError(f"from_frame: expected a whole number from 0 on, found {from_frame!r}")
    request = {
        "formats": None if formats is None else format_names(formats),
        "preview": flag(preview, "preview"),
        "threads": thread_count(threads),
        "resume": flag(resume, "resume"),
        "from_frame": from_frame,
        "force": flag(force, "force"),
        "keep_state": False,
    }
    tell = None if progress is None else lambda stage, done, total: progress(Progress(stage, done, total))
    folder = absolute(out, "out")
    _native.bake(as_scene(scene)._native, folder, request, tell)
    report: dict[str, Any] = json.loads((folder / "report.json").read_bytes())
    for warning in report["warnings"]:
        warn(warning)
    return report


def format_names(formats: str | Iterable[str]) -> list[str]:
    """The proper names of `formats`, which may be one text with commas between."""
    if not isinstance(formats, Iterable):
        raise InputError(f'formats: expected a list such as ["usd", "ply"], found {formats!r}')
    words = formats.split(",") if isinstance(formats, str) else formats
    return sorted(set(_native.format_names([text(word, "formats") for word in words])))
