# SPDX-License-Identifier: GPL-3.0-or-later
# Blender declares properties by annotations that are no types.
# mypy: disable-error-code="valid-type"
"""What an artist sets on objects and on the scene. These are stored in .blend files, so names and numbers must last.

`forms` makes most of them. Those here have no key of their own, or are in Blender's units.
"""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .controls import new
from .forms import FORMS
from .groups import Inner
from .links import follow_property, group_property

BODY_KINDS = ("CLOTH", "SOFT", "CLAY", "RIGID", "ROD")
FIELD_KINDS = ("FAN", "VORTEX", "PULL")
_KINDS = [
    ("NONE", "None", "Takes no part", 0),
    ("CLOTH", "Cloth", "Drapes, tears and soaks", 1),
    ("SOFT", "Soft Body", "Wobbles, like jelly", 2),
    ("CLAY", "Clay", "Is sculpted, dries, shrinks and cracks", 3),
    ("RIGID", "Rigid Body", "Keeps its shape. It follows its keyframes until they end", 6),
    ("ROD", "Rod", "A rope, a net or a mop, from a curve, hair or a mesh's edges", 7),
    ("COLLIDER", "Collider", "Moves as it is animated, and pushes bodies. It may be a bucket", 4),
    ("TOOL", "Tool", "Follows its keyframes on a spring, and sculpts clay", 8),
    ("JOINT", "Joint", "Joins rigid bodies at its origin. Its Z is the axis", 9),
    ("POUR", "Pour", "Releases drops from its origin", 5),
    ("PUDDLE", "Puddle", "A spill on the collider under its origin", 10),
    ("FAN", "Fan", "Blows along its Z", 11),
    ("VORTEX", "Vortex", "Whirls the air round its Z", 12),
    ("PULL", "Pull", "Attracts or repels", 13),
]


class TypedValue(bpy.types.PropertyGroup):
    """A key and its value as text, which is how the first release stored every number of a material."""

    key: new(StringProperty, "Key", "A key of slake's scene reference")
    value: new(StringProperty, "Value", "In SI units, or with its unit: 800, 2 mm, inf, [5000, 4000]")
    group: new(StringProperty, "Paint", "A vertex group whose weights blend from the value to the painted")
    painted: new(StringProperty, "Painted", "The value where the weight is 1")


class ModifierName(bpy.types.PropertyGroup):
    name: StringProperty()


class ObjectSettings(bpy.types.PropertyGroup):
    """An object's part in the simulation."""

    kind: new(EnumProperty, "Type", items=_KINDS)
    material_values: new(CollectionProperty, "Typed Values", type=TypedValue)
    resolution: new(
        FloatProperty,
        "Resolution",
        "The longest edge of cloth, or the cell of a soft body or clay. 0 is automatic",
        unit="LENGTH",
        min=0,
    )
    weld: new(BoolProperty, "Weld", "Joins vertices at the same place. Turn it off to keep shut slits", default=True)
    use_sewing: new(BoolProperty, "Sew Loose Edges", "Edges on no face draw borders together", default=True)
    sewing: new(PointerProperty, "Sewing", type=FORMS.sewing.cls)
    pin_group: group_property("Pin", "What is held. Weights below 1 are springs")
    pin_follows: follow_property()
    seal_group: group_property("Sealed", "Where it does not dry")
    weak_group: group_property("Weak", "Where it cracks first")
    is_bonded: new(BoolProperty, "Bonded", "Its lowest face is stuck to the ground")
    volume: new(FloatProperty, "Volume (ml)", "All that is poured", default=20, min=0)
    delay: new(IntProperty, "Delay", "Frames from the start of the shot to the first drop", min=0)
    length: new(IntProperty, "Length", "For how many frames it pours", default=24, min=1)
    speed: new(FloatProperty, "Speed", "Along the object's own -Z", unit="VELOCITY")
    # By name: the modifiers that came after Blender's own cloth, and that its baked object gets.
    later_modifiers: CollectionProperty(type=ModifierName, options={"HIDDEN"})
    # Whether a bake has hidden it. That is still known once the baked object has been deleted.
    is_covered: BoolProperty(options={"HIDDEN"})

    # On an object that plays a bake: the mesh's name in the cache, and the object that it stands in for, if any.
    plays: StringProperty(options={"HIDDEN"})
    source: PointerProperty(type=bpy.types.Object, options={"HIDDEN"})
    # The render mesh that it hides too, and the empty that takes a rigid body to Blender's axes and units.
    render_source: PointerProperty(type=bpy.types.Object, options={"HIDDEN"})
    axes: PointerProperty(type=bpy.types.Object, options={"HIDDEN"})


class SceneSettings(bpy.types.PropertyGroup):
    """All of the simulation that Blender's own frame range, frame rate, units and gravity do not say."""

    wind: new(FloatVectorProperty, "Wind", subtype="VELOCITY", unit="VELOCITY", options={"ANIMATABLE"})
    preroll: new(IntProperty, "Pre-roll", "Frames to settle in before the shot", min=0)
    folder: new(
        StringProperty,
        "Cache",
        "Each bake gets a new folder in this one",
        default="//slake_cache",
        subtype="DIR_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )
    # The bake that plays, and its first and last frame. Save As mends a cache file's path, and would not a text's.
    baked_cache: PointerProperty(type=bpy.types.CacheFile, options={"HIDDEN"})
    baked_frames: bpy.props.IntVectorProperty(size=2, options={"HIDDEN"})


def _add_forms(objects: dict[str, Any], scene: dict[str, Any]) -> None:
    for table, form in FORMS.objects.items():
        objects |= form.homes | {table: new(PointerProperty, table, type=form.cls)}
    for control in FORMS.scene.controls.values():
        scene |= control.properties() | (control.form.homes if isinstance(control, Inner) else {})


_add_forms(ObjectSettings.__annotations__, SceneSettings.__annotations__)

CLASSES = (*FORMS.classes, TypedValue, ModifierName, ObjectSettings, SceneSettings)
