# SPDX-License-Identifier: GPL-3.0-or-later
"""Shots as a production has them: linked, stretched in time, instanced, rigged, and saved by the first release."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import pytest
import tomllib
from shots import baked_world, cube, curve, empty, export, grid, group, in_blender, lift, read, set_value, shown

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_library_override_bakes_and_keeps_its_own_settings(scene: bpy.types.Scene, is_marked: bool) -> None:
    cloth, asset = grid(cells=2), bpy.data.collections.new("Asset")
    if not is_marked:
        cloth.property_unset("slake")
    asset.objects.link(cloth)
    library, shot = (str(Path(name).absolute()) for name in ("asset.blend", "shot.blend"))
    bpy.data.libraries.write(library, {asset})
    bpy.data.batch_remove([cloth, asset])
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.collections = ["Asset"]
    scene.collection.children.link(linked.collections[0])
    override = linked.collections[0].override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    scene.collection.children.unlink(linked.collections[0])
    [cloth] = override.objects
    cloth.slake.kind, cloth.slake.fabric, cloth.slake.cloth.density = "CLOTH", "silk", 0.3
    # As a window does after each edit.
    cloth.override_library.operations_update()
    cloth.slake.cloth.pin.add().weight = 0.1
    assert bpy.ops.slake.bake() == {"FINISHED"} and baked_world()["Flag"].mass == pytest.approx(0.3)
    expected = shown("Flag (baked)", 1013)[1]
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot)
    cloth = bpy.data.objects["Flag", None]
    assert cloth.override_library and cloth.hide_render and np.array_equal(shown("Flag (baked)", 1013)[1], expected)
    [table] = export()[0]["cloth"]
    assert (table["material"], table["density"], table["pin"][0]["weight"]) == ("silk", 0.3, 0.1)


def test_the_baked_object_is_in_a_collection_of_the_scene(scene: bpy.types.Scene) -> None:
    cloth, (elsewhere, here) = grid(cells=2), (bpy.data.collections.new(name) for name in ("A", "B"))
    scene.collection.objects.unlink(cloth)
    scene.collection.children.link(here)
    for collection in (elsewhere, here):
        collection.objects.link(cloth)
    bpy.ops.slake.bake()
    assert bpy.data.objects["Flag (baked)"].users_collection == (here,)


def test_remove_bake_shows_a_body_whose_baked_object_was_deleted(scene: bpy.types.Scene) -> None:
    cloth, wall, scene.frame_end = grid(cells=1), cube("COLLIDER", 1, location=(3, 0, 0)), 1001
    wall.hide_render = True
    bpy.ops.slake.bake()
    bpy.data.objects.remove(bpy.data.objects["Flag (baked)"])
    bpy.ops.slake.remove_bake()
    assert not cloth.hide_render and not cloth.hide_get() and wall.hide_render and not bpy.ops.slake.remove_bake.poll()


def test_a_written_collider_is_drawn_once(scene: bpy.types.Scene) -> None:
    grid(cells=1)
    wall, bucket = cube("COLLIDER", 1, location=(3, 0, 0)), empty("COLLIDER", "Bucket", location=(-3, 0, 0))
    bucket.slake.collider.shape, scene.frame_end = "bucket", 1001
    wall.slake.collider.write = bucket.slake.collider.write = True
    bpy.ops.slake.bake()
    drawn = [obj.name for obj in scene.objects if obj.type == "MESH" and not obj.hide_render]
    assert sorted(drawn) == ["Bucket (baked)", "Cube", "Flag (baked)"]
    assert shown("Bucket (baked)", 1001)[1][:, 0].mean() == pytest.approx(-3, abs=0.01)


def test_time_stretching_slows_the_bake_once_and_with_its_animation(scene: bpy.types.Scene) -> None:
    tag, stone = grid(size=0.2, cells=2), cube("RIGID", 0.1, location=(1, 0, 0))
    tag.slake.pin_group = group(tag, "all", lambda at: True)
    lift(tag, "location", 2, 0.3)
    scene.render.frame_map_new, scene.frame_start, scene.frame_end = 300, 3003, 3021
    bpy.ops.slake.bake()
    for frame in (3004, 3010, 3021):
        assert np.allclose(shown("Flag (baked)", frame)[1], shown("Flag", frame)[1], atol=1e-5)
    assert shown(f"{stone.name} (baked)", 3021)[1][:, 2].mean() == pytest.approx(-9.81 / 2 * (6 / 24) ** 2, rel=0.06)


def instance_on_points(obj: bpy.types.Object) -> None:
    """A cube of 0.1 in place of each vertex."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeMeshCube", "GeometryNodeInstanceOnPoints", "NodeGroupOutput")
    given, box, scatter, out = (tree.nodes.new(kind) for kind in kinds)
    box.inputs["Size"].default_value = (0.1,) * 3
    tree.links.new(given.outputs[0], scatter.inputs["Points"])
    tree.links.new(box.outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], out.inputs[0])
    obj.modifiers.new("Scatter", "NODES").node_group = tree


def test_instances_are_part_of_their_object() -> None:
    posts, stones = grid("Posts", 0.3, 1, location=(0, 0, -0.06)), grid("Stones", 0.3, 1, location=(2, 0, 0))
    posts.slake.kind, stones.slake.kind = "COLLIDER", "RIGID"
    stones.slake.material_values.clear()
    rail = curve([(0, 3, 0), (1, 3, 0)], name="Rail")
    rail.slake.kind = "COLLIDER"
    for obj in (posts, stones, rail):
        instance_on_points(obj)
    grid("Napkin", 0.08, 2, location=(0.15, 0.15, 0))
    world = export()[1]
    world.step(8)
    assert np.allclose(world["Napkin"].positions[:, 1], -0.01, atol=0.003)
    assert world["Stones"].mass == pytest.approx(4, rel=0.02) and len(world.props["Rail"].triangles) == 24


@pytest.mark.parametrize("kind", ["CLOTH", "SOFT"])
def test_keep_topology_keeps_the_quads_and_their_order(scene: bpy.types.Scene, kind: str) -> None:
    obj, scene.frame_end = grid("Body", 0.2, 3) if kind == "CLOTH" else cube(kind, 0.2), 1003
    obj.name, obj.slake.resolution = "Body", 0.05
    for name in ("Red", "Blue"):
        obj.data.materials.append(bpy.data.materials.new(name))
    obj.data.polygons[1].material_index = 1
    # As the first release stored it, and as the panel does.
    set_value(obj, "keep_topology", "true") if kind == "CLOTH" else setattr(obj.slake.soft, "keep_topology", True)
    bpy.ops.slake.bake()
    mesh = shown("Body (baked)", 1003)[0]
    assert [(tuple(it.vertices), it.material_index) for it in mesh.polygons] == [
        (tuple(it.vertices), it.material_index) for it in obj.data.polygons
    ]
    assert np.allclose(*(read(it.uv_layers.active.uv, "vector", 2) for it in (mesh, obj.data)))


@pytest.mark.parametrize("keeps_topology", [False, True])
def test_pins_bend_with_the_cloth_s_own_armature(keeps_topology: bool) -> None:
    cloth = grid(size=0.6, cells=6)
    cloth.slake.pin_group = group(cloth, "collar", lambda at: at.y > 0.29)
    cloth.slake.cloth.keep_topology = keeps_topology
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    group(cloth, "Bone", lambda at: at.x > 0.01)
    cloth.modifiers.new("Rig", "ARMATURE").object = rig
    lift(rig.pose.bones[0], "rotation_quaternion", 3, 0.6)
    held, world = [vertex.index for vertex in cloth.data.vertices if vertex.co.y > 0.29], export()[1]
    for frame in range(1002, 1014):
        world.step()
        assert np.allclose(in_blender(world["Flag"].positions[held]), shown("Flag", frame)[1][held], atol=1e-4)
    assert np.ptp(world["Flag"].positions[held, 1]) > 0.2


def test_a_file_of_the_first_release_keeps_its_settings() -> None:
    bpy.ops.wm.open_mainfile(filepath=str(SAMPLES / "first_release.blend"))
    found, expected = export()[0], tomllib.loads((SAMPLES / "first_release.toml").read_text())
    assert sorted(found) == sorted(expected)
    assert dict(leaves(found)) == pytest.approx(dict(leaves(expected)), abs=1e-5)


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Less the names of meshes, which go by their bytes, and a default that the first release spelt out."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}.{key}")
    elif not path.endswith(".file") and not (path.endswith(".self_collision") and value):
        yield path, value
