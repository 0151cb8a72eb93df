"""Many worlds at once."""

import os
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait

from ._errors import InputError
from ._readings import Event
from ._values import number, whole
from ._world import MAX_FRAMES, World


def step_all(worlds: Iterable[World], frames: int = 1, *, dt: float | None = None) -> list[list[Event]]:
    """Steps some worlds side by side on all cores, and returns what has happened in each.

    Each ends as it would have alone. They go fastest if each was made with `threads=1`.

    Args:
        worlds: No world may be among them twice.
        frames: How many steps each takes.
        dt: The length of those, in s, as for `World.step_by`. Each world's own frame, if left out.

    Raises:
        RunError: The first world's that has one, once all others have taken their steps.
    """
    listed = list(worlds) if isinstance(worlds, Iterable) else [worlds]
    if not all(isinstance(world, World) for world in listed) or len(set(listed)) < len(listed):
        raise InputError("worlds: expected a list of worlds, each of them once")
    count, length = whole(frames, "frames", 0, MAX_FRAMES), None if dt is None else number(dt, "dt", 0, MAX_FRAMES)
    interrupted = threading.Event()

    def advance(world: World) -> None:
        for _ in range(count):
            if not interrupted.is_set():
                world._advance(length)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            wait(jobs := [pool.submit(advance, world) for world in listed])
        finally:
            interrupted.set()
    for job in jobs:
        job.result()
    return [world._events() for world in listed]
