"""A world in a program's own loop."""

import copy
import gc
import json
import pickle
import runpy
import zlib
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import slake

FLOOR = {"name": "floor", "shape": "plane"}
RAG = {"name": "rag", "shape": {"sheet": {"size": [0.1, 0.1], "cells": [4, 4]}}, "position": [0, 0.3, 0]}
BALL = {"name": "ball", "shape": {"sphere": {"radius": 0.05}}, "position": [1, 0.05, 0], "mass": 2}
PLATE = slake.Mesh([[-1, 0.2, -1], [-1, 0.2, 2], [1.5, 0.2, -1]], [[0, 1, 2]])


def shift(way):
    motion = np.eye(4)
    motion[:3, 3] = way
    return motion


def test_forces_are_known_weights():
    world = slake.World({"world": {"drag": 10}, "air": {"density": 0}, "collider": [FLOOR]})
    world.add("rigid", BALL)
    world.add("cloth", RAG)
    assert list(world) == ["rag", "ball"]
    assert world.add_pin("rag", {"region": {"vertices": [0, 4]}}) == 0
    world.step(90)
    floor, weight = world.force("floor"), 2 * 9.81
    np.testing.assert_allclose([floor.force, floor.torque], [[0, -weight, 0], [0, 0, -weight]], atol=0.05)
    assert world.pin_force("rag").force[1] == pytest.approx(-9.81 * world["rag"].mass, rel=0.01)
    [contact] = world.contacts()
    assert (contact.body, contact.other) == ("ball", "floor")
    np.testing.assert_allclose([contact.position, contact.normal], [[1, 0, 0], [0, 1, 0]], atol=3e-3)


def test_a_pickle_goes_on_to_the_bit_after_every_kind_of_edit(tmp_path: Path):
    (tmp_path / "wedge.obj").write_text("v 3 0 0\nv 3 0 1\nv 4 0.1 0\nf 1 2 3\n")
    commands = [{"time": time, "move": {"name": "post", "translate": [time, 0, 0]}} for time in (0.02, 0.09, 0.2)]
    post = {"name": "post", "shape": {"sphere": {"radius": 0.02}}, "position": [0, 0.5, 0]}
    world = slake.World({"collider": [FLOOR, post], "cloth": [RAG], "command": commands}, threads=1)
    edits = [
        lambda: world.add("collider", {"name": "plate", "shape": {"mesh": PLATE}, "posed": True}),
        lambda: world.add("collider", {"shape": {"mesh": "wedge.obj"}}),
        lambda: (tmp_path / "wedge.obj").unlink(),
        lambda: world.add_pin("rag", {"region": {"vertices": [0]}, "follow": {"collider": "post"}}),
        lambda: world.add_pin("rag", {"region": {"vertices": [4]}}),
        lambda: world.move("rag", [0, 0.002, 0], pin=1),
        lambda: world.pose("plate", world.props["plate"].positions + [0, 0.01, 0]),
        lambda: world.add("rigid", BALL),
        lambda: world.set_velocities("ball", [0, 1, 0]),
        lambda: world.remove("floor"),
        lambda: world.remove_pin("rag", 0),
        lambda: world.move("post", [0.1, 0.01, 0]),
        lambda: world.remove("ball"),
    ]
    for index, edit in enumerate(edits):
        edit()
        other = pickle.loads(pickle.dumps(world))
        for each in world, other:
            each.step() if index % 3 == 0 else each.step_by(0.004 * index)
        assert other.save() == world.save(), index
    assert list(copy.deepcopy(world)) == ["rag"] and world.props["plate"].positions[0, 1] == pytest.approx(0.21)


def test_a_state_of_the_first_version_keeps_its_edits():
    world = slake.World({"collider": [{"name": "post", "shape": BALL["shape"]}], "cloth": [RAG]})
    world.step(2)
    world.move("post", [0, 0.1, 0])
    signature, saved = b"slake state\n", world.save()
    line, engine = saved[len(signature) + 4 :].split(b"\n", 1)
    edits = [[2, {"move": {"name": "post", "translate": [0, 0.1, 0]}}]]
    content = json.dumps(json.loads(line) | {"version": 1, "edits": edits}).encode() + b"\n" + engine
    world.restore(signature + zlib.crc32(content).to_bytes(4, "little") + content)
    world.step()
    assert world.props["post"].positions[:, 1].max() == pytest.approx(0.15)


def test_bodies_are_put_in_place_and_set_going():
    world = slake.World({"world": {"gravity": [0, 0, 0]}, "air": {"density": 0}, "cloth": [RAG], "rigid": [BALL]})
    start = {name: world.points(name) for name in world}
    world.set_positions("rag", start["rag"] + [0, 5, 0])
    world.teleport("ball", shift([0, 5, 0]))
    for name in world:
        world.set_velocities(name, [0, 0, 2])
    world.step_by(0.25)
    assert world.time == pytest.approx(0.25)
    for name in world:
        np.testing.assert_allclose(world.points(name), start[name] + [0, 5, 0.5], atol=1e-5)


def test_a_file_s_bones_are_posed(command):
    command("new", "cape")
    [figure] = Path("assets").glob("*.glb")
    world = slake.World({"collider": [{"name": "figure", "shape": {"mesh": figure}, "posed": True}]})
    bones, skin = world.bones("figure"), world.props["figure"].positions
    assert len(bones) > 5 and all(bone.parent is None or bone.parent < index for index, bone in enumerate(bones))
    world.step(3)
    np.testing.assert_allclose(world.props["figure"].positions, skin)
    turn = np.array([[0, 0, 1, 0.1], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])
    world.pose_bones("figure", [turn @ bone.pose for bone in bones])
    world.step()
    np.testing.assert_allclose(world.props["figure"].positions, skin @ turn[:3, :3].T + turn[:3, 3], atol=1e-6)


def test_buffers_are_lent_without_a_copy_and_never_change(flag: Path):
    world = slake.load(flag)
    first = world.buffers("flag")
    assert np.shares_memory(first.positions, world.buffers("flag").positions) and first.normals.dtype == np.float32
    np.testing.assert_array_equal(first.indices, world["flag"].triangles)
    with pytest.raises(ValueError):
        first.positions.flags.writeable = True
    kept, start, revision = first.positions[::2], world["flag"].positions[::2], first.revision
    with pytest.warns(slake.SceneWarning):
        world.step(12)
    assert world.buffers("flag").revision != revision
    del world, first
    gc.collect()
    np.testing.assert_array_equal(kept, start.astype(np.float32))


def test_depth_and_mask_agree_with_rays():
    world = slake.World(
        {"collider": [{"shape": "plane"}], "cloth": [RAG], "rigid": [BALL | {"position": [0.1, 0.2, 0]}]}
    )
    seen = world.render((48, 32), camera=[0, 0.4, 0.5], target=[0, 0.28, 0], fov=40)
    assert seen.color.shape == (32, 48, 3) and seen.names == ("rag", "ball", "collider[0]")
    assert set(seen.mask.ravel()) == {-1, 0, 1, 2} and np.isinf(seen.depth[seen.mask < 0]).all()
    agreed, pixel = 0, 2 * np.tan(np.radians(seen.fov / 2)) / 32
    for row, column in np.ndindex(seen.mask.shape):
        way = seen.camera[:3, :3] @ [(column - 23.5) * pixel, (15.5 - row) * pixel, -1]
        hit, index = world.cast_ray(seen.camera[:3, 3], way), seen.mask[row, column]
        if (hit and hit.name) == (seen.names[index] if index >= 0 else None):
            agreed += 1
            assert not hit or hit.distance / np.linalg.norm(way) == pytest.approx(seen.depth[row, column], rel=1e-4)
    assert agreed > 0.99 * seen.mask.size


def test_worlds_that_step_together_end_as_they_would_alone():
    def worlds():
        return [slake.World({"air": {"wind": [speed, 1, 0]}, "cloth": [RAG]}, threads=1) for speed in range(5)]

    together, alone = worlds(), worlds()
    assert slake.step_all(together, 3) == slake.step_all(together, dt=0.007) == [[]] * 5
    for world in alone:
        world.step(3)
        world.step_by(0.007)
    assert [world.save() for world in together] == [world.save() for world in alone]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda world: world.add("tool", {}), "unknown kind"),
        (lambda world: world.add("rigid", BALL | {"mas": 1}), "mass"),
        (lambda world: world.add("cloth", RAG), "already taken"),
        (lambda world: world.remove("rug"), "rag"),
        (lambda world: world.add_pin("rag", {"region": {"vertices": [99]}}), "no vertex 99"),
        (lambda world: world.remove_pin("rag", 0), "no pin 0"),
        (lambda world: world.set_positions("rag", np.zeros((3, 3))), "expected 25"),
        (lambda world: world.set_velocities("rag", [0, np.nan, 0]), "finite"),
        (lambda world: world.teleport("rag", shift([1, 0, 0]).T), "last column"),
        (lambda world: world.pose("floor", np.zeros((4, 3))), "posed = true"),
        (lambda world: world.step_by(-1), "dt"),
        (lambda world: world.cast_ray([0, 1, 0], [0, 0, 0]), "direction"),
        (lambda world: world.cast_ray([0, 1, 0], [0, 1, 0], "rag"), "list of names"),
        (lambda world: world.render(fov=0), "fov"),
        (lambda world: world.render(camera=[0, 1, 0], target=[0, 1, 0]), "no direction"),
        (lambda world: slake.step_all([world, world]), "once"),
    ],
)
def test_a_bad_call_names_its_cause_and_changes_nothing(call, words):
    world = slake.World({"collider": [FLOOR], "cloth": [RAG]})
    saved = world.save()
    with pytest.raises(slake.InputError, match=words):
        call(world)
    assert world.save() == saved


def test_the_gripper_folds_the_towel_and_feels_its_pull():
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/fold_towel.py"))
    env = example["FoldTowel"]("rgb_array")
    check_env(env, skip_render_check=True)
    for seed in 1, 2:
        steps = [env.step(action) for action in example["script"](env.reset(seed=seed)[0])]
        assert not steps[20][2] and steps[-1][2] and sum(step[1] for step in steps) > 0.1
        # Halfway over, it bears a part of a towel that weighs 0.35 N.
        assert -0.35 < steps[18][0][16] < -0.01
    assert env.render().shape == (240, 320, 3)
