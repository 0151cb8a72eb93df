# SPDX-License-Identifier: GPL-3.0-or-later
"""The table of a slake scene for each kind of marked object."""

from typing import Any

import bpy
from mathutils import Vector

import slake

from .geometry import Sample, conversion

Table = dict[str, Any]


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
        key, value = row.key.strip(), _number(row.value)
        if key in table or key == "shape":
            raise slake.InputError(f"`{key}` is set twice")
        if not row.group:
            table[key] = value
        elif (settings.kind, key) == ("CLAY", "moisture"):
            table |= {key: value, "wet": [{"paint": paint(row.group), key: _number(row.painted)}]}
        else:
            table[key] = {"paint": paint(row.group), "from": value, "to": _number(row.painted)}
    mesh = Sample(obj, depsgraph).body({attribute: group for group, attribute in groups.items()})
    return table | {"shape": {"mesh": {"file": mesh, "unit": "m"}}}


def _follow(collider: bpy.types.Object | None, names: dict[bpy.types.Object, str]) -> Table:
    if collider is None:
        return {}
    if collider not in names or collider.slake.kind != "COLLIDER":
        raise slake.InputError(f'its pins follow "{collider.name}", which is no collider in this view layer')
    return {"follow": {"collider": names[collider]}}


def _number(typed: str) -> float | str:
    """Text with a unit is left to slake."""
    try:
        return float(typed)
    except ValueError:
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
