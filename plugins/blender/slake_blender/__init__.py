# SPDX-License-Identifier: GPL-3.0-or-later
"""Slake in Blender.

`settings` marks objects, and `shot` turns them into a scene, by way of `tables`, `tracks` and `warnings`.
`job` bakes that beside Blender, and `playback` puts the cache on the timeline. Nothing is simulated in a frame handler.
"""

import bpy

from . import operators, panels, settings

_CLASSES = (*settings.CLASSES, *operators.CLASSES, *panels.CLASSES)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Object.slake = bpy.props.PointerProperty(type=settings.ObjectSettings)
    bpy.types.Scene.slake = bpy.props.PointerProperty(type=settings.SceneSettings)


def unregister() -> None:
    operators.abandon_bake()
    del bpy.types.Scene.slake, bpy.types.Object.slake
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
