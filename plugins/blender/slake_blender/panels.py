# SPDX-License-Identifier: GPL-3.0-or-later
"""The panels in the Physics and Scene tabs. They lay out the controls of `forms`, whatever those are."""

import bpy

from . import operators, overrides, playback, take_over
from .controls import Control, Group
from .forms import FORMS
from .groups import Inner, Rows, draw_heading
from .links import draw_group
from .reading import shape_of
from .settings import BODY_KINDS

# The plain controls that come first, by the object's type.
_PLAIN = {
    "CLOTH": ("resolution", "pin_group", "pin_follows"),
    "SOFT": ("resolution", "pin_group", "pin_follows"),
    "ROD": ("pin_group", "pin_follows"),
    "CLAY": ("resolution", "is_bonded", "seal_group", "weak_group"),
    "POUR": ("volume", "delay", "length", "speed"),
}
# A body's keys by section. Those that are not here are under Material.
_SECTIONS = {
    "": "shape material",
    "Start": "velocity spin rest release straight moisture",
    "Material": "",
    "Directing": "rest_scale pressure seal goal",
    "Tearing": "strength rip_strength critical_distance fray failure_strain toughness",
    "Liquid": "saturation liquid capacity retention wicking wet_strength porosity diffusivity evaporation",
    "Collision": "self_collision thickness friction bounce layer ignore",
    "Mesh": "stitch edge_length cage crack_cell dimensions picture render_mesh keep_topology solidify fit_map",
    "Color": "color wet_tint crack_color",
}
_SECTION_OF = {key: section for section, keys in _SECTIONS.items() for key in keys.split()}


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
        overrides.prepare(obj)
        if not settings.plays:
            layout.prop(settings, "kind")
        if (cloth := take_over.cloth_modifier(obj)) and cloth.show_viewport:
            layout.operator("slake.take_over_cloth", icon="MOD_CLOTH")
        if settings.kind != "NONE":
            _draw_object(layout, obj, context.scene)


class SLAKE_PT_scene(bpy.types.Panel):
    bl_label = "Slake"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "scene"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.slake
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in ("wind", "preroll", "folder"):
            layout.prop(settings, name)
        _draw_bake(layout, context.scene)
        layout.operator("slake.export", icon="EXPORT")
        for key, control in FORMS.scene.controls.items():
            if body := _section(layout, _title(control, settings), key):
                if isinstance(control, Inner) and not control.switch:
                    control.form.draw(body, control.get(settings))
                else:
                    control.draw(body, settings)


def _title(control: Control, group: Group) -> str:
    count = len(control.get(group)) if isinstance(control, Rows) else 0
    return f"{control.label} ({count})" if count else control.label


def _section(layout: bpy.types.UILayout, title: str, name: str) -> bpy.types.UILayout | None:
    """Its body, if it is open."""
    header, body = layout.panel(f"slake_{name}", default_closed=True)
    header.label(text=title)
    return body


def _draw_object(layout: bpy.types.UILayout, obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
    settings, table = obj.slake, obj.slake.kind.lower()
    group, controls = getattr(settings, table), FORMS.objects[table].controls
    sections: dict[str, list[Control]] = {section: [] for section in _SECTIONS}
    for key, control in controls.items():
        if not isinstance(control, Rows):
            sections[_SECTION_OF.get(key, "Material") if settings.kind in BODY_KINDS else ""].append(control)
    for control in sections.pop(""):
        control.draw(layout, group)
    for name in _PLAIN.get(settings.kind, ()):
        if name.endswith("_group"):
            draw_group(layout, settings, name, obj)
        elif name != "pin_follows" or settings.pin_group:
            layout.prop(settings, name)
    _draw_bake(layout, scene)

    for title, members in sections.items():
        if members and (body := _section(layout, title, title)):
            for control in members:
                control.draw(body, group)
            if title == "Mesh" and shape_of(obj) == "mesh" and table != "rod":
                body.prop(settings, "weld")
    if table == "cloth" and shape_of(obj) == "mesh" and (body := _section(layout, "Sewing", "sewing")):
        body.prop(settings, "use_sewing")
        if settings.use_sewing:
            FORMS.sewing.draw(body, settings.sewing)
    for key, control in controls.items():
        if isinstance(control, Rows) and (body := _section(layout, _title(control, group), key)):
            control.draw(body, group)
    if settings.material_values and settings.kind in BODY_KINDS:
        _draw_typed_values(layout, obj)


def _draw_typed_values(layout: bpy.types.UILayout, obj: bpy.types.Object) -> None:
    for index, value in enumerate(obj.slake.material_values):
        box = layout.box()
        box.context_pointer_set("slake_group", obj.slake)
        draw_heading(box, "Typed Value", "material_values", index)
        box.prop(value, "key")
        box.prop(value, "value")
        draw_group(box, value, "group", obj)
        if value.group:
            box.prop(value, "painted")


def _draw_bake(layout: bpy.types.UILayout, scene: bpy.types.Scene) -> None:
    if job := operators.running:
        layout.progress(factor=job.share, text=operators.progress(job))
        return
    column = layout.column(align=True)
    if not playback.is_possible():
        column.label(text="This Blender has no USD to play a bake", icon="ERROR")
        column.label(text="Use a build from blender.org", icon="BLANK1")
    row = column.row(align=True)
    row.operator("slake.bake", icon="PHYSICS")
    row.operator("slake.remove_bake", icon="TRASH")
    if baked := playback.baked_frames(scene):
        row = column.row(align=True)
        row.operator("slake.continue_bake", icon="PLAY")
        row.operator("slake.bake_from_frame", text=f"From Frame {scene.frame_current}", icon="FILE_REFRESH")
        column.label(text=f"Frames {baked[0]} to {baked[-1]} are baked")


CLASSES = (SLAKE_PT_object, SLAKE_PT_scene)
