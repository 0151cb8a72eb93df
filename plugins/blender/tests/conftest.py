# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds the extension from the wheel that `SLAKE_WHEEL` names, and installs it in a Blender with a new profile."""

import inspect
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

PROFILE = tempfile.TemporaryDirectory()
# Blender reads this as it is imported.
os.environ["BLENDER_USER_RESOURCES"] = PROFILE.name


@pytest.fixture(scope="session")
def extension() -> ModuleType:
    import bpy

    archive = Path(PROFILE.name, "slake.zip")
    build = Path(__file__).parents[1] / "build.py"
    subprocess.run([sys.executable, build, os.environ["SLAKE_WHEEL"], "--out", archive], check=True)
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    assert Path(inspect.getfile(sys.modules["slake"])).is_relative_to(PROFILE.name)
    return sys.modules["bl_ext.user_default.slake"]


@pytest.fixture(autouse=True)
def scene(extension: ModuleType, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Any:
    """An empty shot of frames 1001 to 1013, at 24 a second."""
    import bpy

    monkeypatch.chdir(tmp_path)
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 1001, 1013
    scene.slake.folder = str(tmp_path / "cache")
    return scene
