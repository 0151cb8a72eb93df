"""Makes cloth of the selection. This file has not been run in Maya."""

from typing import Any

from maya import cmds


def create() -> str:
    """Makes cloth of the selected mesh, pinned at those of its vertices that are selected, and returns the node."""
    selection = cmds.ls(selection=True, objectsOnly=True, long=True)
    meshes = cmds.ls(*selection, dagObjects=True, type="mesh", noIntermediate=True, long=True) if selection else []
    if len(set(meshes)) != 1:
        raise RuntimeError("select one mesh, or those of its vertices that are to be pinned")
    # 31 is the mask of polygon vertices, each of which is named like `flag.vtx[12]`.
    vertices = cmds.filterExpand(selectionMask=31) or []
    # The stubs take every value of `setAttr` for text.
    pins: Any = [int(name.rpartition("[")[2].rstrip("]")) for name in vertices]

    cmds.loadPlugin("slake_cloth.py", quiet=True)
    node = cmds.createNode("slakeCloth")
    if pins:
        cmds.setAttr(f"{node}.pins", pins, type="Int32Array")
    start: Any = cmds.playbackOptions(query=True, minTime=True)
    cmds.setAttr(f"{node}.startTime", start)
    cmds.connectAttr(f"{meshes[0]}.worldMesh[0]", f"{node}.inputMesh")
    cmds.connectAttr("time1.outTime", f"{node}.time")
    shape = cmds.createNode("mesh", parent=cmds.createNode("transform", name="cloth#"))
    cmds.connectAttr(f"{node}.outputMesh", f"{shape}.inMesh")
    groups = cmds.listConnections(meshes[0], type="shadingEngine") or ["initialShadingGroup"]
    cmds.sets(shape, edit=True, forceElement=groups[0])
    cmds.hide(meshes[0])
    cmds.select(node)
    return node
