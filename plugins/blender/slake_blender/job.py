# SPDX-License-Identifier: GPL-3.0-or-later
"""One bake, from reading the shot to the result on the timeline, in pieces that leave Blender free to draw."""

import shutil
import tempfile
import threading
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import bpy

import slake

from . import playback
from .shot import Shot

# How long one piece may keep Blender waiting, in s.
_PIECE = 0.02


class _Cancelled(Exception):
    pass


class Job:
    """Call `advance` until it returns `False`. Only a bake that completes replaces the last one."""

    def __init__(self, shot: Shot) -> None:
        self.shot = shot
        self.status, self.share = "Reading the shot", 0.0
        self.is_complete = False
        self._stop = threading.Event()
        self._pieces = self._run(_cache_folder(shot.scene))

    def advance(self) -> bool:
        """Does a little, and returns whether there is more. Raises `slake.Error` if the bake fails."""
        until = time.monotonic() + _PIECE
        return any(time.monotonic() > until for _ in self._pieces)

    def cancel(self) -> None:
        """The job ends after the frame in hand."""
        self._stop.set()

    def abandon(self) -> None:
        """Cancels it, and waits."""
        self.cancel()
        self._pieces.close()

    def _run(self, cache: Path) -> Generator[None, None, None]:
        for frame in self.shot.walk():
            if self._stop.is_set():
                return
            self.share = self.shot.frames.index(frame) / len(self.shot.frames)
            yield
        self.status, self.share = "Preparing", 0.0
        folder = _new_folder(cache)
        try:
            with ThreadPoolExecutor(1) as thread:
                baking = thread.submit(self._bake, folder)
                while not wait([baking], _PIECE).done:
                    yield
            self.shot.warnings += baking.result()
            self.is_complete = not self._stop.is_set()
        except _Cancelled:
            pass
        finally:
            if not self.is_complete:
                shutil.rmtree(folder, ignore_errors=True)
        if self.is_complete:
            playback.show(self.shot, folder / "bake.usdc")

    def _bake(self, folder: Path) -> list[str]:
        """Runs on another thread, which may not touch Blender. Returns the warnings."""
        self.shot.write(folder / "scene.toml")
        return list(slake.bake(folder / "scene.toml", folder, preview=False, progress=self._note)["warnings"])

    def _note(self, progress: slake.Progress) -> None:
        if self._stop.is_set():
            raise _Cancelled
        if progress.stage == "baking":
            self.status = f"Frame {self.shot.frames[progress.done]} of {self.shot.frames[-1]}"
            self.share = progress.done / max(progress.total, 1)
        else:
            self.status = "Writing the cache"


def _cache_folder(scene: bpy.types.Scene) -> Path:
    folder = scene.slake.folder
    if not folder or (folder.startswith("//") and not bpy.data.filepath):
        raise slake.InputError("Save the .blend file first, or give the cache a full path in the Scene tab")
    return Path(bpy.path.abspath(folder)).absolute()


def _new_folder(cache: Path) -> Path:
    """A saved .blend file, or a step of undo, may still play an older bake, so none is written over."""
    try:
        cache.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d_%H%M%S_"), dir=cache))
        # A temporary folder is private, and a render farm must read this one.
        shutil.copymode(cache, folder)
    except OSError as error:
        raise slake.RunError(f"cannot write to {cache}: {error.strerror}") from error
    return folder
