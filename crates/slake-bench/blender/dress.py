"""The `dress` example in Blender's cloth: `python dress.py ASSETS FRAMES FPS OUT`, with a Python that has `bpy`.

OUT gets doubles for the start and for each frame: its milliseconds, and the corners of each triangle.
"""

import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

QUALITY = 15  # Substeps a frame.
VERTEX_MASS = 0.1  # Blender's stiffness has no unit, so this sets the strain. It hardly changes the time.
DISTANCE = 0.001  # The least that Blender keeps between surfaces, in m.
SKIN = 0.004  # The thickness of the figure, in m. At 1 mm, the dress falls through it.
STITCH = 0.0005  # In m. Blender cannot sew a vertex to an edge, so the seams are welded.


def add_dancer(file: Path) -> None:
    bpy.ops.import_scene.gltf(filepath=str(file))
    skin = bpy.data.objects["figure"]
    animation = skin.parent.animation_data
    animation.use_nla, animation.action = False, bpy.data.actions["dance"]
    animation.action_slot = animation.action.slots[0]
    skin.modifiers.new("Collision", "COLLISION")
    skin.collision.thickness_outer = SKIN


def add_dress(file: Path, frames: int) -> Any:
    bpy.ops.wm.obj_import(filepath=str(file))
    dress = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.remove_doubles(threshold=STITCH)
    bpy.ops.object.mode_set(mode="OBJECT")
    cloth = dress.modifiers.new("Cloth", "CLOTH")
    cloth.settings.quality, cloth.settings.mass = QUALITY, VERTEX_MASS
    contact = cloth.collision_settings
    contact.use_self_collision, contact.distance_min, contact.self_distance_min = True, DISTANCE, DISTANCE
    cloth.point_cache.frame_start, cloth.point_cache.frame_end = 0, frames
    return dress


def corners(dress: Any) -> NDArray[Any]:
    """Of each triangle."""
    mesh = dress.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    points = np.array([vertex.co for vertex in mesh.vertices])
    return np.asarray(points[[list(triangle.vertices) for triangle in dress.data.loop_triangles]])


def main() -> None:
    assets, frames, fps, out = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4])
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = fps
    add_dancer(assets / "figure.glb")
    dress = add_dress(assets / "dress.obj", frames)
    rows = []
    for frame in range(frames + 1):
        began = time.perf_counter()
        scene.frame_set(frame)
        rows.append(np.append((time.perf_counter() - began) * 1e3, corners(dress)))
    if rows[-1][2::3].max() < rows[0][2::3].max() - 0.1:
        sys.exit("the dress came off")
    np.concatenate(rows).tofile(out)


if __name__ == "__main__":
    main()
