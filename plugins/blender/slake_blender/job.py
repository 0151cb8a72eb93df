# SPDX-License-Identifier: GPL-3.0-or-later
"""One bake, from reading the shot to the result on the timeline, in pieces that leave Blender free to draw."""

import contextlib
import json
import secrets
import shutil
import time
from collections.abc import Generator
from pathlib import Path

import bpy

import slake

from . import playback
from .arrivals import Arrivals
from .process import BakeProcess
from .shot import Shot

# How long one piece may keep Blender waiting, in s.
_PIECE = 0.02


class Job:
    """Call `advance` until it returns `False`. With `from_frame`, it keeps the last bake up to that frame."""

    def __init__(self, shot: Shot, from_frame: int | None, *, is_watched: bool) -> None:
        self.shot = shot
        self.status, self.share = "Reading the shot", 0.0
        self.process: BakeProcess | None = None
        # The frames that it has put on the timeline.
        self.baked = range(0)
        self.is_stopping = False
        self._is_watched = is_watched
        self._earlier = None if from_frame is None else _earlier_bake(shot, from_frame)
        self._from = None if from_frame is None else from_frame - shot.clock.frames[0]
        self._pieces = self._run(_cache_folder(shot.scene))

    def advance(self) -> bool:
        """Does a little, and returns whether there is more. Raises `slake.Error` if the bake fails."""
        until = time.monotonic() + _PIECE
        return any(time.monotonic() > until for _ in self._pieces)

    def stop(self) -> None:
        """It ends after the frame in hand, and plays what it has. With no new frame, or a second time, it gives up."""
        if self.process and self._has_new_frames and not self.is_stopping:
            self.is_stopping = True
            self.process.stop()
        else:
            self.abandon()

    @property
    def _has_new_frames(self) -> bool:
        return self.process is not None and (self.process.frame or 0) > (self._from or 0)

    def abandon(self) -> None:
        """Ends it now, and leaves the last bake in place."""
        self._pieces.close()

    def _run(self, cache: Path) -> Generator[None, None, None]:
        frames = self.shot.clock.frames
        with contextlib.closing(self.shot.walk()) as walk:
            for frame in walk:
                self.share = frames.index(frame) / len(frames)
                yield
        self.status, self.share = "Preparing", 0.0
        # A saved .blend file, or a step of undo, may still play an older bake, so none is written over.
        folder = cache / time.strftime(f"%Y-%m-%d_%H%M%S_{secrets.token_hex(4)}")
        try:
            folder.mkdir(parents=True)
            try:
                yield from self._bake(folder)
            except BaseException as error:
                if isinstance(error, slake.RunError) and self._has_new_frames:
                    raise slake.RunError(f"{error}\nIts frames so far are in {folder}") from error
                shutil.rmtree(folder, ignore_errors=True)
                raise
            report = json.loads((folder / "report.json").read_bytes())
        except OSError as error:
            raise slake.RunError(f"cannot bake into {cache}: {error.strerror}") from error
        self.shot.warnings += report["warnings"]
        self.baked = frames[: len(report["frames"])]
        if playback.is_possible():
            playback.show(self.shot, folder, self.baked)
        else:
            self.shot.warnings.append(f"This Blender has no USD, and cannot play the bake. Its files are in {folder}")

    def _bake(self, folder: Path) -> Generator[None, None, None]:
        frames = self.shot.clock.frames
        self.shot.write_files(folder)
        process = self.process = BakeProcess(self.shot.tables, folder, self._earlier, self._from)
        try:
            with contextlib.closing(Arrivals(self.shot, folder)) as arrivals:
                while process.is_running(_PIECE):
                    if process.frame is not None:
                        self.status = f"Frame {frames[process.frame]} of {frames[-1]}"
                        self.share = process.frame / max(len(frames) - 1, 1)
                        if self._is_watched:
                            arrivals.show(process.frame)
                    yield
        finally:
            process.kill()


def _cache_folder(scene: bpy.types.Scene) -> Path:
    folder = scene.slake.folder
    if not folder or (folder.startswith("//") and not bpy.data.filepath):
        raise slake.InputError("Save the .blend file first, or give the cache a full path in the Scene tab")
    return Path(bpy.path.abspath(folder)).absolute()


def _earlier_bake(shot: Shot, frame: int) -> Path:
    """The folder of the bake that plays, if it can go on from this frame."""
    baked, wanted = playback.baked_frames(shot.scene), shot.clock.frames
    if not baked:
        raise slake.InputError("There is no bake to go on with: press Bake")
    if baked[0] != wanted[0]:
        raise slake.InputError(f"The bake starts on frame {baked[0]}, and the shot on {wanted[0]}: bake it anew")
    if frame not in baked:
        raise slake.InputError(f"Frame {frame} is not baked: choose one from {baked[0]} to {baked[-1]}")
    if frame >= wanted[-1]:
        raise slake.InputError(f"The shot has no frame after {frame}: raise its End first")
    folder = Path(bpy.path.abspath(shot.scene.slake.baked_cache.filepath)).absolute().parent
    if not (folder / "report.json").is_file():
        raise slake.InputError(f"The bake in {folder} is gone: bake it anew")
    return folder
