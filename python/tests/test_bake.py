import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

import pytest
from conftest import Command

import slake


def test_a_bake_has_the_command_s_bytes_and_tells_its_progress(flag: Path, command: Command) -> None:
    heard = []
    scene = slake.Scene(flag, {"preview.size": [32, 32], "world.duration": 0.1})
    report = slake.bake(
        scene, "ours", formats=["usd", "pc2"], progress=lambda p: heard.append((p, threading.get_ident()))
    )
    assert command("run", flag, "--set", "world.duration=0.1", "--format", "usd,pc2", "--no-preview").returncode == 0
    for name in ("bake.usdc", "pc2/flag.pc2"):
        assert Path("ours", name).read_bytes() == Path("flag.bake", name).read_bytes()
    assert report["status"] == "complete" and Path("ours/preview.gif").exists()
    assert [progress for progress, _ in heard[:4]] == [slake.Progress("baking", frame, 3) for frame in range(4)]
    assert list(dict.fromkeys(progress.stage for progress, _ in heard)) == ["baking", "writing", "drawing"]
    assert {thread for _, thread in heard} == {threading.get_ident()}


def test_an_exception_from_the_callback_leaves_a_bake_that_resumes(flag: Path) -> None:
    def give_up(progress: slake.Progress) -> None:
        if progress.done == 5:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        slake.bake(flag, "broken", preview=False, progress=give_up)
    assert json.loads(Path("broken/report.json").read_text())["frames"][-1]["frame"] == 5
    with pytest.raises(slake.InputError, match="unfinished bake"):
        slake.bake(flag, "broken")
    heard: list[slake.Progress] = []
    slake.bake(flag, "broken", resume=True, progress=heard.append)
    slake.bake(flag, "whole", preview=False)
    assert heard[0].done == 5 and Path("broken/bake.usdc").read_bytes() == Path("whole/bake.usdc").read_bytes()
    assert len(slake.bake(slake.Scene(flag, {"world.duration": 0}), "whole", preview=False, force=True)["frames"]) == 1


def test_going_back_keeps_the_frames_before_and_replaces_the_rest(flag: Path) -> None:
    def frames() -> list[bytes]:
        return [path.read_bytes() for path in sorted(Path("out/ply").glob("flag.*.ply"))]

    slake.bake(flag, "out", formats=["ply"], preview=False)
    before, changed = frames(), slake.Scene(flag, {"world.gravity": [0, -3, 0]})
    with pytest.raises(slake.InputError):
        slake.bake(changed, "out", formats=["ply"], preview=False, resume=True)
    slake.bake(changed, "out", formats=["ply"], preview=False, resume=True, from_frame=3)
    assert [old == new for old, new in zip(before, frames(), strict=True)] == [True] * 4 + [False] * (len(before) - 4)


def wait_for(path: str) -> None:
    deadline = time.monotonic() + 60
    while not Path(path).exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_ctrl_c_stops_a_bake(flag: Path) -> None:
    def interrupt() -> None:
        wait_for("out/ply/flag.0002.ply")
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt).start()
        slake.bake(slake.Scene(flag, {"world.duration": 30_000}), "out", formats="ply")
    assert json.loads(Path("out/report.json").read_text())["status"] == "interrupted"


def test_ctrl_c_stops_the_command_as_it_does_the_compiled_one(flag: Path, program: Path) -> None:
    words: list[Path | str] = [program, "run", flag, "--set", "world.duration=30000", "--format", "ply"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        wait_for("flag.bake/ply/flag.0002.ply")
        process.send_signal(signal.SIGINT)
        complaint = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and "error: interrupted" in complaint and "Traceback" not in complaint


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"formats": ["abc"]}, "abc"),
        ({"formats": 3}, "expected a list"),
        ({"resume": True, "force": True}, "cannot be used"),
        ({"force": "false"}, "force: expected True or False"),
        ({"progress": 3}, "function"),
        *(({"out": out}, "out: .* path") for out in ("", None, "a\0b", "\ud800")),
    ],
)
def test_bad_arguments_touch_no_folder(flag: Path, arguments: dict[str, Any], message: str) -> None:
    with pytest.raises(slake.InputError, match=message):
        slake.bake(flag, **{"out": "out", **arguments})
    assert os.listdir() == [flag.name]


def test_the_command_is_whole(command: Command) -> None:
    assert command("--version").stdout == f"slake {slake.__version__}\n"
    assert command("new", "cape").returncode == 0 and Path("assets/figure.glb").exists()
    assert command("frobnicate").returncode == 2
