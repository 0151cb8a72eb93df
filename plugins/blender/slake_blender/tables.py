# SPDX-License-Identifier: GPL-3.0-or-later
"""The table of a slake scene for each kind of marked object."""

import contextlib
import json
from typing import Any

import bpy
from mathutils import Vector

import slake

from .geometry import Sample, conversion

Table = dict[str, Any]

# These keys would name a file, or take a body away from where Blender shows it.
_BLENDERS_OWN = ("shape", "scale", "rotation", "position", "render_mesh", "texture", "picture", "pin")


def body(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, names: dict[bpy.types.Object, str]) -> Table:
    """A cloth, a soft body or clay, as it stands at the current frame."""
    settings = obj.slake
    groups: dict[str, str] = {}

    def paint(group: str) -> Table:
        # The name of a vertex group may be any text, and that of an attribute may not.
        return {"property": groups.setdefault(group, f"group{len(groups)}")}

    table: Table = {"name": names[obj]}
    if settings.resolution:
        metres = conversion(depsgraph.scene)[0][0]
        table["edge_length" if settings.kind == "CLOTH" else "cell"] = settings.resolution * metres
    if settings.kind == "CLAY":
        table |= {"material": settings.clay_material, "base": "bonded" if settings.is_bonded else "free"}
        for key, group in (("seal", settings.seal_group), ("weak", settings.weak_group)):
            if group:
                table[key] = [{"paint": paint(group)}]
    else:
        table["material"] = settings.fabric if settings.kind == "CLOTH" else settings.soft_material
        table["self_collision"] = settings.self_collision
        if settings.pin_group:
            table["pin"] = [{"paint": paint(settings.pin_group), **_follow(settings.pin_follows, names)}]
    if settings.kind == "CLOTH" and settings.saturation:
        table |= {"saturation": settings.saturation, "liquid": settings.liquid}

    for row in settings.material_values:
        key, value = row.key.strip(), _value(row.value)
        if not key:
            raise slake.InputError("one of its values has no key")
        if key in _BLENDERS_OWN:
            raise slake.InputError(f"`{key}` comes from the object itself, and cannot be a value")
        if not row.value.strip() or (row.group and not row.painted.strip()):
            raise slake.InputError(f"`{key}` needs {'a value and a painted one' if row.group else 'a value'}")
        if key in table:
            raise slake.InputError(f"`{key}` is set twice")
        if not row.group:
            table[key] = value
        elif (settings.kind, key) == ("CLAY", "moisture"):
            table |= {key: value, "wet": [{"paint": paint(row.group), key: _value(row.painted)}]}
        else:
            table[key] = {"paint": paint(row.group), "from": value, "to": _value(row.painted)}
    mesh = Sample(obj, depsgraph).body({attribute: group for group, attribute in groups.items()})
    return table | {"shape": {"mesh": {"file": mesh, "unit": "m"}}}


def _follow(collider: bpy.types.Object | None, names: dict[bpy.types.Object, str]) -> Table:
    if collider is None:
        return {}
    if collider not in names or collider.slake.kind != "COLLIDER":
        raise slake.InputError(f'its pins follow "{collider.name}", which is no collider in this view layer')
    return {"follow": {"collider": names[collider]}}


def _value(typed: str) -> Any:
    """A number, or a list such as `[warp, weft]`. Text with a unit is left to slake."""
    for parse in (float, json.loads):
        with contextlib.suppress(ValueError):
            return parse(typed)
    return typed


def pour(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, fps: float) -> Table:
    """A source of drops, where it stands at the current frame."""
    settings, world = obj.slake, obj.evaluated_get(depsgraph).matrix_world
    to_slake = conversion(depsgraph.scene)
    velocity = world.to_quaternion() @ Vector((0, 0, -settings.speed))
    return {
        "liquid": settings.liquid,
        "position": list(to_slake @ world.translation),
        "velocity": list(to_slake @ velocity),
        "volume": f"{settings.volume:.7g} ml",
        "start": settings.delay / fps,
        "end": (settings.delay + settings.length) / fps,
    }
