# SPDX-License-Identifier: GPL-3.0-or-later
"""Nothing is lost in silence, and a mistake leaves nothing behind."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import pytest
from shots import cube, empty, grid, lift, set_value, warnings_of_export


def feed_color(cloth: bpy.types.Object, kind: str, output: int | str = 0, **fields: Any) -> None:
    cloth.data.materials.append(material := bpy.data.materials.new("Paint"))
    tree = material.node_tree
    node = tree.nodes.new(kind)
    for name, value in fields.items():
        setattr(node, name, value)
    tree.links.new(node.outputs[output], tree.nodes["Principled BSDF"].inputs["Base Color"])


def group_that_names_uvs(cloth: bpy.types.Object) -> None:
    tree = bpy.data.node_groups.new("Print", "ShaderNodeTree")
    tree.interface.new_socket("Color", in_out="OUTPUT", socket_type="NodeSocketColor")
    uvs = tree.nodes.new("ShaderNodeUVMap")
    uvs.uv_map = "UVMap"
    tree.links.new(uvs.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    feed_color(cloth, "ShaderNodeGroup", node_tree=tree)


def wet_without_shader(cloth: bpy.types.Object) -> None:
    cloth.slake.saturation = 0.5
    cloth.data.materials.append(material := bpy.data.materials.new("Bare"))
    material.node_tree.nodes.remove(material.node_tree.nodes["Principled BSDF"])


def force_field(field: str, kind: str) -> bpy.types.Object:
    bpy.ops.object.effector_add(type=field)
    bpy.context.object.slake.kind = kind
    return bpy.context.object


def instanced_collider(_: bpy.types.Object) -> None:
    floor, holder = cube("COLLIDER", 1), empty()
    holder.instance_type, holder.instance_collection = "COLLECTION", bpy.data.collections.new("Set")
    bpy.context.scene.collection.objects.unlink(floor)
    holder.instance_collection.objects.link(floor)


def lone_thread(cloth: bpy.types.Object) -> None:
    cloth.data.edges.add(1)
    cloth.data.edges[-1].vertices = 0, 8
    cloth.data.update()


def turned_region(cloth: bpy.types.Object) -> None:
    cloth.slake.cloth.pin.add().region_object = empty(rotation=(0, 0, 0.7))


def excluded_collider(_: bpy.types.Object) -> None:
    floor, collection = cube("COLLIDER", 1), bpy.data.collections.new("Set")
    bpy.context.scene.collection.objects.unlink(floor)
    bpy.context.scene.collection.children.link(collection)
    collection.objects.link(floor)
    bpy.context.view_layer.layer_collection.children["Set"].exclude = True


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda obj: feed_color(obj, "ShaderNodeTexCoord", "UV"), None),
        (lambda obj: feed_color(obj, "ShaderNodeUVMap", uv_map="UVMap"), None),
        (lambda obj: feed_color(obj, "ShaderNodeTexImage"), None),
        (lambda obj: feed_color(obj, "ShaderNodeTexNoise"), "will slide"),
        (lambda obj: feed_color(obj, "ShaderNodeTexCoord", "Object"), "will slide"),
        (lambda obj: feed_color(obj, "ShaderNodeVertexColor"), "colour attribute"),
        (lambda obj: feed_color(obj, "ShaderNodeUVMap", uv_map=obj.data.uv_layers.new(name="Dirt").name), '"Dirt"'),
        (group_that_names_uvs, "within a node group"),
        (wet_without_shader, "to show wetness"),
        (excluded_collider, '"Cube" takes no part'),
        (lambda _: setattr(bpy.context.scene.unit_settings, "scale_length", 0.1), "gravity is 0.981 m/s2"),
        (lambda obj: lift(obj, "delta_scale", 0, 2, start=1), '"Flag" is animated'),
        (lambda _: lift(empty("POUR"), "location", 0, 1), '"Empty" is animated'),
        (lambda _: lift(cube("RIGID", 0.1, location=(3, 0, 0)), "scale", 0, 2, start=1), '"Cube" changes its shape'),
        (lambda _: lift(cube("RIGID", 0.1, location=(3, 0, 0)), "rotation_euler", 0, 2), None),
        (lambda _: force_field("WIND", "NONE"), "force field, which slake does not feel; give it the Type Fan"),
        (lambda _: force_field("MAGNET", "NONE"), "force field, which slake does not feel"),
        (lambda _: force_field("WIND", "FAN"), "set Speed"),
        (lambda _: setattr(force_field("WIND", "FAN").slake.fan, "speed", 3), None),
        (lambda obj: obj.modifiers.new("Cloth", "CLOTH").point_cache, "also simulated by Blender"),
        (instanced_collider, '"Cube" in it takes no part'),
        (lone_thread, "1 loose edges that sew nothing"),
        (turned_region, "which is turned"),
    ],
)
def test_what_a_bake_would_lose_is_reported(
    scene: bpy.types.Scene, change: Callable[[bpy.types.Object], object], warning: str | None
) -> None:
    scene.frame_end = 1003
    change(grid(cells=2))
    warnings = warnings_of_export()
    assert [warning in told for told in warnings] == [True] if warning else not warnings


def deleted_carrier(cloth: bpy.types.Object) -> None:
    cloth.slake.cloth.pin.add().follow = hand = empty(name="Hand")
    bpy.context.scene.collection.objects.unlink(hand)


def squashed_bucket(_: bpy.types.Object) -> None:
    bucket = empty("COLLIDER")
    bucket.slake.collider.shape, bucket.scale.z = "bucket", 0.5


def changing_collider(_: bpy.types.Object) -> None:
    cube("COLLIDER", 1, location=(0, 0, -2)).modifiers.new("Grow", "BUILD").frame_start = 1000
    bpy.context.object.modifiers["Grow"].frame_duration = 6


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda obj: setattr(obj.slake, "kind", "NONE"), "Nothing to simulate"),
        (lambda obj: setattr(obj.slake, "pin_group", "gone"), '"Flag": it has no vertex group "gone"'),
        (lambda obj: setattr(obj, "hide_viewport", True), "disabled in viewports"),
        (lambda obj: set_value(obj, "density", "-1"), '"Flag", density: '),
        (lambda obj: set_value(obj, "bendng", "1"), "did you mean `bending`"),
        (lambda obj: set_value(obj, "stretch", "1"), "set twice"),
        (lambda obj: set_value(obj, "", ""), "has no key"),
        (lambda obj: set_value(obj, "shear", " "), "`shear` needs a value"),
        (lambda obj: set_value(obj, "texture", "../../a.png"), "comes from the object itself"),
        (lambda obj: setattr(obj.data.vertices[0].co, "x", math.nan), "not a finite number"),
        (changing_collider, "must keep its vertices"),
        (lambda obj: setattr(obj.slake.cloth, "stretch", 5), "`stretch` is set twice"),
        (lambda obj: obj.slake.cloth.cut.add(), '"Flag": its Cut needs a Path'),
        (lambda obj: setattr(obj.slake.cloth.cut.add(), "path", empty()), '"Empty" has no lines'),
        (lambda obj: setattr(obj.slake.cloth, "shape", "pattern"), "its Pattern needs a File"),
        (lambda _: empty("JOINT"), '"Empty": its Joint needs a Body'),
        (lambda _: setattr(empty("JOINT").slake.joint, "body", empty(name="Door")), '"Door" takes no part'),
        (lambda _: empty("RIGID"), '"Empty": it has no faces'),
        (deleted_carrier, 'it needs "Hand", which has been deleted'),
        (squashed_bucket, "the same along all axes"),
        (lambda _: bpy.context.scene.slake.attach.add(), "its Attach needs a Body"),
        (lambda _: setattr(bpy.context.scene.slake, "folder", os.devnull + "/cache"), "cannot bake into"),
    ],
)
def test_a_mistake_is_reported_and_leaves_nothing(
    spoil: Callable[[bpy.types.Object], object], message: str, scene: bpy.types.Scene
) -> None:
    spoil(grid())
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.slake.bake()
    assert not list(Path().glob("cache/*")) and scene.frame_current == 1 and bpy.ops.slake.bake.poll()


def test_a_blender_without_usd_keeps_the_original_and_says_where_the_bake_is(
    extension: Any, monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str], tmp_path: Path
) -> None:
    monkeypatch.setattr(extension.playback, "is_possible", lambda: False)
    cloth = grid()
    assert bpy.ops.slake.bake() == {"FINISHED"}
    [usd] = tmp_path.glob("cache/*/bake.usdc")
    assert f"cannot play the bake. Its files are in {usd.parent}" in "".join(capfd.readouterr())
    assert list(bpy.data.objects) == [cloth] and not cloth.hide_render
