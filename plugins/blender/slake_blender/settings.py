# SPDX-License-Identifier: GPL-3.0-or-later
# Blender declares properties by annotations that are no types.
# mypy: disable-error-code="valid-type"
"""What an artist sets on objects and on the scene. These are stored in .blend files, so names and numbers must last."""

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

BODY_KINDS = ("CLOTH", "SOFT", "CLAY")
# A bake would ignore keyframes on these, so Blender must refuse them.
_STILL: dict[str, Any] = {"options": set()}


def _choice(name: str, *words: str) -> Any:
    """A file stores the place of a word, so new ones go at the end."""
    return EnumProperty(name=name, items=[(word, word.capitalize(), "") for word in words], **_STILL)


def _keys_like(value: "MaterialValue", _context: Any, _typed: str) -> tuple[str, ...]:
    return {
        "CLOTH": ("stretch", "shear", "bending", "damping", "strength", "density", "thickness", "friction", "capacity"),
        "SOFT": ("young", "poisson", "damping", "density", "friction", "goal"),
        "CLAY": ("moisture", "shrinkage", "failure_strain", "diffusivity", "evaporation"),
    }.get(value.id_data.slake.kind, ())


class MaterialValue(bpy.types.PropertyGroup):
    """A number in place of the preset's. It is text, because it may have a unit, and spans many powers of ten."""

    key: StringProperty(name="Key", description="A key of slake's scene reference", search=_keys_like)
    value: StringProperty(name="Value", description="In SI units, or with its unit: 800, 2 mm, inf, [5000, 4000]")
    group: StringProperty(name="Paint", description="A vertex group whose weights blend from the value to the painted")
    painted: StringProperty(name="Painted", description="The value where the weight is 1")


class ObjectSettings(bpy.types.PropertyGroup):
    """An object's part in the simulation."""

    kind: EnumProperty(
        name="Type",
        items=[
            ("NONE", "None", "Takes no part"),
            ("CLOTH", "Cloth", "Drapes, tears and soaks"),
            ("SOFT", "Soft Body", "Wobbles, like jelly"),
            ("CLAY", "Clay", "Dries, shrinks and cracks"),
            ("COLLIDER", "Collider", "Moves as it is animated, and pushes cloth and soft bodies"),
            ("POUR", "Pour", "Releases drops from its origin"),
        ],
        **_STILL,
    )
    fabric: _choice(
        "Fabric", "cotton", "silk", "denim", "wool", "polyester", "yarn", "jersey", "linen", "leather", "paper", "foil"
    )
    soft_material: _choice("Material", "jelly", "rubber", "flesh", "foam")
    clay_material: _choice("Material", "earthenware", "flour", "porcelain", "mud")
    liquid: _choice("Liquid", "water", "wine", "blood", "mud")
    material_values: CollectionProperty(type=MaterialValue)
    resolution: FloatProperty(
        name="Resolution",
        description="The longest edge of cloth, or the cell of a soft body or clay. 0 is automatic",
        unit="LENGTH",
        min=0,
        **_STILL,
    )
    self_collision: BoolProperty(name="Self Collision", default=True, **_STILL)
    saturation: FloatProperty(name="Wet", description="How full it starts", min=0, max=1, subtype="FACTOR", **_STILL)
    pin_group: StringProperty(name="Pin", description="A vertex group that is held. Weights below 1 are springs")
    pin_follows: PointerProperty(
        name="Follows",
        description="A collider to whose surface the pinned vertices stick, in place of following their own animation",
        type=bpy.types.Object,
        poll=lambda _, other: other.slake.kind == "COLLIDER",
    )
    seal_group: StringProperty(name="Sealed", description="A vertex group where it does not dry")
    weak_group: StringProperty(name="Weak", description="A vertex group where it cracks first")
    is_bonded: BoolProperty(name="Bonded", description="Its lowest face is stuck to the ground", **_STILL)
    friction: FloatProperty(name="Friction", default=0.5, min=0, max=10, **_STILL)
    volume: FloatProperty(name="Volume (ml)", description="All that is poured", default=20, min=0, **_STILL)
    delay: IntProperty(name="Delay", description="Frames from the start of the shot to the first drop", min=0, **_STILL)
    length: IntProperty(name="Length", description="For how many frames it pours", default=24, min=1, **_STILL)
    speed: FloatProperty(name="Speed", description="Along the object's own -Z", unit="VELOCITY", **_STILL)

    # On an object that plays a bake: the mesh's name in the cache, and the object that it stands in for, if any.
    plays: StringProperty(options={"HIDDEN"})
    source: PointerProperty(type=bpy.types.Object, options={"HIDDEN"})


class SceneSettings(bpy.types.PropertyGroup):
    """All of the simulation that Blender's own frame range, frame rate, units and gravity do not say."""

    wind: FloatVectorProperty(name="Wind", subtype="VELOCITY", unit="VELOCITY")
    gusts: FloatProperty(name="Gusts", description="As a share of the wind's speed", min=0, max=2, **_STILL)
    quality: _choice("Quality", "accurate", "fast")
    preroll: IntProperty(name="Pre-roll", description="Frames to settle in before the shot", min=0, **_STILL)
    time_lapse: FloatProperty(
        name="Time Lapse",
        description="How many times faster liquid spreads and clay dries than things move",
        default=1,
        min=0.001,
        **_STILL,
    )
    folder: StringProperty(
        name="Cache",
        description="Each bake gets a new folder in this one",
        default="//slake_cache",
        subtype="DIR_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )


CLASSES = (MaterialValue, ObjectSettings, SceneSettings)
