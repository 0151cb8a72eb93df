# SPDX-License-Identifier: GPL-3.0-or-later
"""Warnings about what a shot has, and its bake would leave out or take otherwise than the artist means."""

from collections.abc import Iterator

import bpy

from .geometry import conversion

# The textures that take generated coordinates when nothing is linked to them.
_PROCEDURAL = {"BRICK", "CHECKER", "GABOR", "GRADIENT", "MAGIC", "NOISE", "VORONOI", "WAVE"}


def about_scene(scene: bpy.types.Scene, view_layer: bpy.types.ViewLayer) -> Iterator[str]:
    for obj in scene.objects:
        if obj.slake.kind != "NONE" and obj.name not in view_layer.objects:
            yield f'"{obj.name}" takes no part, because its collection is excluded from this view layer'
    # Blender leaves gravity's number alone when the unit changes.
    metres, usual = conversion(scene)[0][0], scene.bl_rna.properties["gravity"].default_array
    if scene.use_gravity and metres != 1 and tuple(scene.gravity) == tuple(usual):
        yield (
            f"At this Unit Scale, gravity is {scene.gravity.length * metres:.3g} m/s2. "
            "For the Earth's, set it again in Scene > Gravity"
        )


def about_materials(body: bpy.types.Object, *, is_wet: bool) -> Iterator[str]:
    """`is_wet` is whether its materials are to show wetness."""
    layers = getattr(body.data, "uv_layers", ())
    lost_uvs = {layer.name for layer in layers if not layer.active_render}
    for material in dict.fromkeys(slot.material for slot in body.material_slots if slot.material):
        faults = [fault for node in _nodes(material.node_tree) if (fault := _fault(node, lost_uvs))]
        if is_wet and not any(node.type == "BSDF_PRINCIPLED" for node in material.node_tree.nodes):
            faults.append("has no Principled BSDF to show wetness; use the attribute `wetness`")
        yield from (f'"{body.name}": its material "{material.name}" {fault}' for fault in dict.fromkeys(faults))


def _nodes(tree: bpy.types.NodeTree) -> Iterator[bpy.types.Node]:
    """Those whose output is used, also within groups."""
    for node in tree.nodes:
        if any(socket.is_linked for socket in node.outputs):
            yield node
            if node.type == "GROUP" and node.node_tree:
                yield from _nodes(node.node_tree)


def _fault(node: bpy.types.Node, lost_uvs: set[str]) -> str | None:
    if node.type == "VERTEX_COLOR":
        return "uses a colour attribute, which the bake does not keep"
    if getattr(node, "uv_map", None) in lost_uvs:
        return f'uses the UV map "{node.uv_map}", and the bake keeps only the one that renders'
    if getattr(node, "uv_map", None) and not node.id_data.is_embedded_data:
        return "names a UV map within a node group, and the bake renames that; clear the name"
    if node.type == "TEX_COORD":
        slides = node.outputs["Generated"].is_linked or node.outputs["Object"].is_linked
    else:
        vector = node.inputs.get("Vector")
        slides = node.type.removeprefix("TEX_") in _PROCEDURAL and vector and not vector.is_linked
    return "has a texture that will slide over the surface; map it by UVs" if slides else None
