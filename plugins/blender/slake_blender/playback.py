# SPDX-License-Identifier: GPL-3.0-or-later
"""Puts a bake on the timeline: each body gets a stand-in that plays the cache, and is itself hidden."""

import re
from collections.abc import Iterator
from pathlib import Path

import bpy

from . import creases, materials, modifiers
from .reading import shape_of
from .shot import SOAKING_KINDS, Shot, render_source

_NAME, _AXES = "Slake", "Slake Axes"
_LIQUIDS = ("drops", "puddles")
# Under Time Stretching, a frame is rounded to one of so many parts, or single precision would miss a whole one.
_SUBFRAMES = 64


def is_possible() -> bool:
    """Linux distributions often build Blender without USD, and it then plays every cache as an empty mesh."""
    return bool(bpy.app.build_options.usd)


def show(shot: Shot, folder: Path, frames: range) -> None:
    """Stand-ins of an earlier bake are used again, so that what the artist has added to them stays."""
    scene, cache = shot.scene, _open(folder / "bake.usdc", shot)
    scene.slake.baked_cache, scene.slake.baked_frames = cache, (frames[0], frames[-1])
    sources = {shot.names[obj]: obj for obj in shot.bodies}
    names = {re.sub(r"\W", "_", path.name.split(".")[0]) for path in folder.glob(f"ply/*.{len(frames) - 1:04}.ply")}
    names -= shot.own_colliders
    spare = results(scene)
    _uncover(scene)
    for name in [*sources, *sorted(names - set(sources))]:
        source = sources.get(name)
        old = [obj for obj in spare if obj.slake.source == source and (source or obj.slake.plays == name)]
        spare = [obj for obj in spare if obj not in old]
        for result in old or [_new_result(shot, name, source)]:
            _play(result, cache, name)
            result.matrix_world = shot.to_slake.inverted()
            _move(result, cache, shot)
            if source:
                is_wet = shot.is_wet and source.slake.kind in SOAKING_KINDS
                materials.assign(result, shot.materials(source), is_wet=is_wet, is_clay=source.slake.kind == "CLAY")
                result.slake.render_source = render_source(source)
    _delete(spare)
    for obj in _sources(scene):
        _cover(obj, True)


def results(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """The objects that play a bake. One that is linked from another file is that file's."""
    return [obj for obj in scene.objects if obj.slake.plays and not obj.library and not obj.override_library]


def baked_frames(scene: bpy.types.Scene) -> range:
    """Those of the bake that can be gone on with."""
    first, last = scene.slake.baked_frames
    return range(first, last + 1) if scene.slake.baked_cache else range(0)


def is_replaced(body: bpy.types.Object) -> bool:
    """Whether its bake is shown in its place. A mop's object is its handle."""
    return shape_of(body) != "mop"


def remove(scene: bpy.types.Scene) -> None:
    """Deletes the stand-ins, and shows their sources again. The bake's files stay."""
    _uncover(scene)
    _delete(results(scene))
    scene.slake.baked_cache = None


def _delete(stand_ins: list[bpy.types.Object]) -> None:
    for result in stand_ins:
        axes = result.slake.axes
        bpy.data.objects.remove(result)
        if axes and not axes.users:
            bpy.data.objects.remove(axes)


def _sources(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """The objects in whose place a stand-in is shown."""
    named = (obj for result in results(scene) for obj in (result.slake.source, result.slake.render_source))
    return [obj for obj in named if obj and is_replaced(obj)]


def _uncover(scene: bpy.types.Scene) -> None:
    # A library override does not save `is_covered`, so the stand-ins are asked too.
    for obj in {*_sources(scene), *(obj for obj in scene.objects if obj.slake.is_covered and not obj.library)}:
        _cover(obj, False)


def _cover(obj: bpy.types.Object, is_covered: bool) -> None:
    obj.hide_render = obj.slake.is_covered = is_covered
    if obj in set(bpy.context.view_layer.objects):
        obj.hide_set(is_covered)


def _open(usd: Path, shot: Shot) -> bpy.types.CacheFile:
    before = set(bpy.data.cache_files)
    bpy.ops.cachefile.open(filepath=str(usd))
    [cache] = set(bpy.data.cache_files) - before
    cache.filepath = bpy.path.relpath(str(usd)) if shot.scene.slake.folder.startswith("//") else str(usd)
    cache.frame_offset = shot.clock.frames[0]
    if shot.clock.stretch != 1:
        # The bake has the stretch in it, and Blender would stretch the cache's time again.
        cache.override_frame = True
        expression = f"round(frame * {shot.clock.stretch * _SUBFRAMES!r}) / {_SUBFRAMES}"
        cache.driver_add("frame").driver.expression = expression
    return cache


def _collections(layer: bpy.types.LayerCollection) -> Iterator[bpy.types.Collection]:
    """Those in the view layer that can take a new object."""
    if not layer.exclude and not layer.collection.library and not layer.collection.override_library:
        yield layer.collection
    for child in layer.children:
        yield from _collections(child)


def _new_result(shot: Shot, name: str, source: bpy.types.Object | None) -> bpy.types.Object:
    label = f"{source.name if source else name.capitalize()} (baked)"
    result = bpy.data.objects.new(label, bpy.data.meshes.new(label))
    result.slake.source = source
    beside = (it for it in _collections(shot.view_layer.layer_collection) if source and it in source.users_collection)
    next(beside, shot.scene.collection).objects.link(result)
    result.modifiers.new(_NAME, "MESH_SEQUENCE_CACHE")
    if not source:
        result.data.materials.append(_own_material(shot, name, label))
        return result
    creases.add(result, source)
    modifiers.copy_later(source, result, shot.scene)
    return result


def _own_material(shot: Shot, name: str, label: str) -> bpy.types.Material:
    """For a mesh of the cache that stands in for no object. Frayed threads take their cloth's first."""
    if name in _LIQUIDS:
        return materials.liquid()
    of_cloth = (shot.materials(body)[0] for body in shot.bodies if name == f"{shot.names[body]}_fray")
    return next(of_cloth, None) or materials.colored(label)


def _play(result: bpy.types.Object, cache: bpy.types.CacheFile, name: str) -> None:
    result.slake.plays = name
    modifier = result.modifiers.get(_NAME) or result.modifiers.new(_NAME, "MESH_SEQUENCE_CACHE")
    modifier.cache_file, modifier.object_path = cache, f"/bake/{name}"
    modifier.read_data = {"VERT", "POLY", "UV", "COLOR", "ATTRIBUTES"}


def _move(result: bpy.types.Object, cache: bpy.types.CacheFile, shot: Shot) -> None:
    """The cache has a rigid body as a still mesh, and a matrix in slake's world. So it may a collider or a handle."""
    for constraint in [it for it in result.constraints if it.name in (_NAME, _AXES)]:
        result.constraints.remove(constraint)
    if result.slake.source and result.slake.source.slake.kind != "RIGID":
        return
    pose, axes = (result.constraints.new(kind) for kind in ("TRANSFORM_CACHE", "COPY_TRANSFORMS"))
    pose.name, pose.cache_file, pose.object_path = _NAME, cache, f"/bake/{result.slake.plays}"
    result.slake.axes = result.slake.axes or bpy.data.objects.new(_AXES, None)
    result.slake.axes.matrix_world = shot.to_slake.inverted()
    axes.name, axes.target, axes.mix_mode = _AXES, result.slake.axes, "BEFORE_FULL"
