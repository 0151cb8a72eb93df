# SPDX-License-Identifier: GPL-3.0-or-later
"""The panels in the Physics and Scene tabs."""

import bpy

from . import operators
from .settings import BODY_KINDS

_SHOWN = {
    "NONE": (),
    "CLOTH": ("fabric", "resolution", "self_collision", "saturation", "liquid", "pin_group", "pin_follows"),
    "SOFT": ("soft_material", "resolution", "self_collision", "pin_group", "pin_follows"),
    "CLAY": ("clay_material", "resolution", "is_bonded", "seal_group", "weak_group"),
    "COLLIDER": ("friction",),
    "POUR": ("liquid", "volume", "delay", "length", "speed"),
}


class SLAKE_PT_object(bpy.types.Panel):
    bl_label = "Slake"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "physics"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None

    def draw(self, context: bpy.types.Context) -> None:
        # The source of a baked object is hidden, and its settings must stay in reach.
        layout, obj = self.layout, context.object.slake.source or context.object
        settings = obj.slake
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.context_pointer_set("object", obj)
        if not settings.plays:
            layout.prop(settings, "kind")
        for name in _SHOWN[settings.kind]:
            if (name == "pin_follows" and not settings.pin_group) or (
                name == "liquid" and settings.kind == "CLOTH" and not settings.saturation
            ):
                continue
            if name.endswith("_group"):
                layout.prop_search(settings, name, obj, "vertex_groups")
            else:
                layout.prop(settings, name)
        if settings.kind in BODY_KINDS:
            _draw_values(layout, obj)
        if settings.kind != "NONE":
            _draw_bake(layout)


class SLAKE_PT_scene(bpy.types.Panel):
    bl_label = "Slake"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "scene"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        for name in ("wind", "gusts", "quality", "preroll", "time_lapse", "folder"):
            self.layout.prop(context.scene.slake, name)
        _draw_bake(self.layout)
        self.layout.operator("slake.export", icon="EXPORT")


def _draw_values(layout: bpy.types.UILayout, obj: bpy.types.Object) -> None:
    for index, value in enumerate(obj.slake.material_values):
        box = layout.box()
        heading = box.row()
        heading.prop(value, "key")
        heading.operator("slake.remove_value", text="", icon="X").index = index
        box.prop(value, "value")
        box.prop_search(value, "group", obj, "vertex_groups")
        if value.group:
            box.prop(value, "painted")
    layout.operator("slake.add_value", icon="ADD")


def _draw_bake(layout: bpy.types.UILayout) -> None:
    if job := operators.running:
        layout.progress(factor=job.share, text=f"{job.status}. Esc cancels.")
    else:
        row = layout.row()
        row.operator("slake.bake", icon="PHYSICS")
        row.operator("slake.remove_bake", icon="TRASH")


CLASSES = (SLAKE_PT_object, SLAKE_PT_scene)
