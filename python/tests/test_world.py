import io
import os
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import Command
from PIL import Image

import slake

SHEET = {"name": "sheet", "shape": {"sheet": {"size": [0.4, 0.4], "cells": [8, 8]}}, "stretch": 300}
CORNERS = [{"region": {"vertices": [0, 8]}}, {"region": {"vertices": [72, 80]}}]
BALL = {"name": "ball", "shape": {"sphere": {"radius": 0.08}}, "position": [0, -0.2, 0]}


@pytest.fixture
def hammock() -> slake.World:
    return slake.World({"cloth": [SHEET | {"pin": CORNERS}], "collider": [BALL]}, threads=1)


def test_stepping_agrees_with_the_command_through_a_tear(flag: Path, command: Command) -> None:
    assert command("run", flag, "--format", "obj", "--no-preview").returncode == 0
    world = slake.load(flag)
    tears = world.step(12)
    with open("flag.bake/obj/flag.0012.obj") as lines:
        baked = np.array([line.split()[1:4] for line in lines if line.startswith("v ")], float)
    assert tears and len(baked) == 77 + len(tears)
    assert np.allclose(world["flag"].positions, baked, atol=1e-6)
    assert (world.frame, world.time) == (12, 0.4)


def test_arrays_outlive_a_tear_and_their_world(flag: Path) -> None:
    world = slake.load(flag)
    body = world["flag"]
    positions, triangles = body.positions, body.triangles
    copies = positions.copy(), triangles.copy()
    tears = [event for event in world.step(12) if isinstance(event, slake.Tear)]
    assert body.source is not None
    assert [tear.vertex for tear in tears] == list(range(len(positions), len(body.positions)))
    assert all(body.source[tear.vertex] == body.source[tear.parent] and not tear.cut for tear in tears)
    del world, body
    assert np.array_equal(positions, copies[0]) and np.array_equal(triangles, copies[1])
    with pytest.raises(ValueError, match="read-only"):
        positions[0] = 1


def test_velocity_is_that_of_free_fall() -> None:
    world = slake.World({"cloth": [SHEET], "air": {"density": 0}})
    world.step(6)
    assert np.allclose(world["sheet"].velocities, [0, -0.981, 0], atol=0.01)


def test_a_moved_collider_lifts_the_cloth(hammock: slake.World) -> None:
    for height in np.linspace(0, 0.17, 20):
        hammock.move("ball", np.array([0, height, 0]))
        hammock.step()
    assert hammock.props["ball"].positions[:, 1].max() == pytest.approx(0.05, abs=1e-3)
    assert hammock["sheet"].positions[40, 1] > 0.045


def test_pins_move_and_let_go(hammock: slake.World) -> None:
    hammock.move("sheet", [0, "1 cm", 0], pin=1)
    hammock.step()
    assert hammock["sheet"].positions[[0, 80], 1] == pytest.approx([0, 0.01], abs=1e-6)
    hammock.unpin("sheet", 1)
    hammock.step(15)
    assert hammock["sheet"].positions[80, 1] < -0.1


@pytest.mark.parametrize(
    "scene", [{"cloth": [SHEET]}, {"soft": [{"name": "jelly", "shape": {"box": {"size": [0.1] * 3}}, "cell": 0.05}]}]
)
def test_a_grab_holds_until_it_is_released(scene: dict[str, Any]) -> None:
    world = slake.World(scene)
    [body] = [world[name] for name in world]
    top = body.positions[:, 1].max()
    world.grab(body.name, [0, top, 0], hand=3)
    for height in np.linspace(top, 0.2, 20):
        world.drag([0, height, 0], hand=3)
        world.step()
    assert body.positions[:, 1].max() == pytest.approx(0.2, abs=0.03)
    world.release(hand=3)
    world.step(25)
    assert body.positions[:, 1].max() < 0


def test_a_soft_body_is_held_by_the_control_points_that_it_lists(hammock: slake.World) -> None:
    world = slake.World({"soft": [{"name": "jelly", "shape": {"box": {"size": [0.1] * 3}}, "cell": 0.05}]})
    start = world["jelly"].controls
    assert start is not None
    top = start[:, 1] > 0.04
    world.grab("jelly", controls=np.flatnonzero(top))
    world.step(10)
    end = world["jelly"].controls
    assert end is not None
    falls = (start - end)[:, 1]
    assert np.abs(falls[top]).max() < falls[~top].min() < 0.05 and hammock["sheet"].controls is None


def test_a_cut_parts_the_cloth_and_is_reported(hammock: slake.World) -> None:
    assert hammock["sheet"].pieces == 1
    hammock.cut("sheet", np.array([[-0.2, 0, 0], [0.2, 0, 0]]))
    assert hammock["sheet"].pieces == 2 and len(hammock["sheet"].positions) == 90
    assert [isinstance(event, slake.Tear) and event.cut for event in hammock.step()] == [True] * 9


def test_a_pour_wets_a_dry_scene(hammock: slake.World) -> None:
    hammock.pour([0, 0.05, 0], "2 ml", liquid="wine", duration=0.05)
    hammock.step(4)
    assert len(hammock.props["drops"].triangles)
    hammock.step(20)
    assert hammock.liquid.supplied == pytest.approx(0.002, rel=0.02)
    assert hammock["sheet"].attributes["liquid"].sum() == pytest.approx(hammock.liquid.held, rel=1e-4)
    assert hammock.liquid.held > 0.0005 and hammock["sheet"].attributes["stain"].max() > 0


def test_a_tool_dents_clay_and_the_stroke_can_be_undone() -> None:
    clay = {"name": "lump", "shape": {"box": {"size": [0.06, 0.02, 0.06]}}, "cell": 0.003, "base": "bonded"}
    tool = {"name": "finger", "shape": {"sphere": {"radius": 0.01}}, "position": [0, 0.025, 0]}
    world = slake.World({"clay": [clay], "tool": [tool], "world": {"fps": 20}})

    def middle() -> float:
        points = world["lump"].positions
        return float(points[np.hypot(points[:, 0], points[:, 2]) < 0.004, 1].max())

    for depth in (0.012, 0):
        world.move("finger", [0, -depth, 0])
        world.step(8)
    dented = middle()
    assert dented < 0.007
    world.restore(world.save())
    assert middle() == dented
    world.undo("lump")
    assert middle() == pytest.approx(0.01, abs=1e-3)
    world.redo("lump")
    assert middle() == pytest.approx(dented)


def test_a_parameter_changes_while_it_runs(hammock: slake.World) -> None:
    assert not hammock.step(5) and hammock.get("cloth.sheet.strength") == 8000
    hammock.set("cloth.sheet.strength", "0.5 N/m")
    assert hammock.step(10) and hammock.get("cloth.sheet.strength") == 0.5


def test_a_restored_world_goes_on_to_the_bit(hammock: slake.World) -> None:
    def meddle(world: slake.World) -> None:
        world.set("air.wind", [world.frame, 0, 0])
        world.move("ball", [0, 0.002 * world.frame, 0])
        world.pour([0, 0.02, 0], "0.2 ml")

    hammock.grab("sheet", [0, 0, 0])
    for _ in range(4):
        hammock.step(2)
        meddle(hammock)
    state, other = hammock.save(), slake.World(hammock.scene)
    hammock.step(6)
    expected = hammock.save()
    meddle(hammock)
    for world in (hammock, other):
        world.restore(state)
        assert world.frame == 8 and world.get("air.wind") == [8, 0, 0]
        world.step(6)
        assert world.save() == expected


def test_a_scene_s_own_commands_keep_their_place_among_ours() -> None:
    commands = [{"time": frame / 60, "set": {"key": "air.wind", "value": [frame, 0, 0]}} for frame in (1, 3, 5)]
    world = slake.World({"cloth": [SHEET], "command": commands})
    for frames, wind in [(2, 7), (1, 9)]:
        world.step(frames)
        world.set("air.wind", [wind, 0, 0])
    for wind in (9, 3, 3, 5):
        world.restore(world.save())
        assert world.get("air.wind") == [wind, 0, 0]
        world.step()


def test_other_states_are_refused(hammock: slake.World, flag: Path) -> None:
    state = hammock.save()
    foreign = slake.load(flag).save()
    text: Any = "text"
    for bad, message in [(state[:-1], "damaged"), (b"", "not a saved"), (text, "not a saved"), (foreign, "another")]:
        with pytest.raises(slake.InputError, match=message):
            hammock.restore(bad)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda world: world.move("bal", [0, 0, 0]), "did you mean `ball`"),
        (lambda world: world.move("ball", [0, np.nan, 0]), "move.translate"),
        (lambda world: world.move("ball", np.zeros((3, 3))), "move.translate"),
        (lambda world: world.move("sheet", [0, 0, 0], pin=2), "there is no pin 2"),
        (lambda world: world.unpin("sheet", -1), "unpin.pin"),
        (lambda world: world.grab("sheet"), "give either"),
        (lambda world: world.grab("sheet", np.zeros(3, complex)), "found complex"),
        (lambda world: world.drag([0, 0, 0]), "holds nothing"),
        (lambda world: world.cut("sheet", [[5, 5, 5], [6, 6, 6]]), "misses the cloth"),
        (lambda world: world.pour([0, 1, 0], "2 kg"), "pour.volume"),
        (lambda world: world.undo("sheet"), "only for clay"),
        (lambda world: world.set("cloth.sheet.stretch", -1), "stretch"),
        (lambda world: world.set("cloth.sheet.stretch", None), "found None"),
        (lambda world: world.set("world.fps", 24), "cannot change while the world runs"),
        (lambda world: world.get("cloth.sheet.strech"), "has no value"),
        (lambda world: world.step(-1), "frames"),
        (lambda world: world.step(1.5), "frames"),
        (lambda world: world.picture((0, 5)), "size"),
        (lambda world: world.picture(camera=[0, 0, np.inf]), "not a finite number"),
        (lambda world: slake.World(world.scene, threads=0), "threads"),
    ],
)
def test_a_bad_action_changes_nothing(
    hammock: slake.World, action: Callable[[slake.World], object], message: str
) -> None:
    before = hammock.save()
    with pytest.raises(slake.InputError, match=message):
        action(hammock)
    assert hammock.save() == before


def test_an_unknown_body_is_a_key_error(hammock: slake.World) -> None:
    with pytest.raises(KeyError, match="use one of: sheet"):
        hammock["shirt"]


def test_warnings_are_issued_once_whenever_they_arise() -> None:
    world = slake.World({"cloth": [SHEET | {"stretch": 1, "shear": 0.5}], "world": {"substeps": 4}})
    world.set("cloth.stretch", 1e5)
    with pytest.warns(slake.SceneWarning, match="softer") as heard:
        world.step(3)
    assert [str(warning.message) for warning in heard] == world.warnings


def test_a_warning_points_to_the_caller_s_line(flag: Path) -> None:
    questionable = {"cloth.stretch": 1e5, "world.substeps": 4, "world.duration": 0}
    with pytest.warns(slake.SceneWarning) as loading:
        slake.load(flag, questionable)
    with pytest.warns(slake.SceneWarning) as baking:
        slake.bake(slake.Scene(flag, questionable), "out", preview=False)
    assert loading[0].filename == baking[0].filename == __file__


def test_a_picture_shows_the_body(hammock: slake.World) -> None:
    hammock.set("air.wind", [1, 0, 0])
    picture = hammock.picture((64, 48), camera=[0, 1, 0.01], target=[0, 0, 0])
    image = Image.open(io.BytesIO(picture._repr_png_()))
    red, green, *_ = np.asarray(image)[24, 32]
    assert image.size == (64, 48) and red > 1.5 * green
    picture.save("a.png")
    assert Image.open("a.png").size == (64, 48)


def test_other_threads_run_during_one_step() -> None:
    world = slake.World({"cloth": [SHEET], "world": {"substeps": 40_000}}, threads=1)
    stepping, longest_wait = threading.Thread(target=world.step), 0.0
    began = last = time.monotonic()
    stepping.start()
    while stepping.is_alive():
        time.sleep(0.001)
        longest_wait, last = max(longest_wait, time.monotonic() - last), time.monotonic()
    assert world.frame == 1 and max(longest_wait, time.monotonic() - last) < (last - began) / 2


def test_threads_take_turns(hammock: slake.World) -> None:
    def work() -> None:
        for _ in range(5):
            hammock.step()
            assert len(hammock["sheet"].positions) == 81

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert hammock.frame == 15


def test_ctrl_c_stops_a_step_and_loses_no_event(flag: Path) -> None:
    world = slake.load(flag)

    def interrupt() -> None:
        while world.frame < 12:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt).start()
        world.step(1_000_000)
    assert len(world.step()) == len(world["flag"].positions) - 77 > 0


def test_ctrl_c_stops_a_pre_roll(flag: Path, tmp_path: Path) -> None:
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        slake.bake(slake.Scene(flag, {"world.preroll": 30_000}), tmp_path / "out")
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        slake.load(flag, {"world.preroll": 30_000})


def test_a_rigid_body_hangs_from_a_rod_and_is_lifted_by_hand() -> None:
    line = np.linspace([0, 0, 0], [0, -0.3, 0], 4)
    world = slake.World(
        {
            "world": {"drag": 5},
            "rod": [{"name": "cord", "shape": {"curve": line}, "pin": [{"region": {"vertices": [0]}}]}],
            "rigid": [{"name": "bob", "shape": {"sphere": {"radius": 0.02}}, "position": [0, -0.323, 0]}],
            "attach": [{"body": "cord", "to": "bob", "region": {"vertices": [3]}}],
        }
    )
    world.step(60)
    assert np.median(world["cord"].attributes["tension"]) == pytest.approx(9.81 * (0.0335 + 0.0019), rel=0.05)
    world.grab("bob", [0.02, -0.323, 0])
    for share in np.linspace(0, 1, 30):
        world.drag([0.02 + 0.1 * share, -0.323 + 0.15 * share, 0])
        world.step()
    assert world["bob"].positions[:, 1].min() > -0.23
