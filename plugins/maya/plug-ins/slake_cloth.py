"""The `slakeCloth` node: time and a mesh in, a mesh that may tear out. This file has not been run in Maya.

A deformer cannot change topology, so this is a node of its own. It only copies values to and from `slake_maya.cloth`.
"""

from typing import Any, ClassVar

from maya.api import OpenMaya as om

import slake
from slake_maya.cloth import Cloth, Controls, Polygons, Setup, Triple

# Each number's short name, default, least value, and the end of its slider. Defaults are cotton's.
_NUMBERS = {
    "stretch": ("sst", 5000.0, 0.01, 20_000.0),
    "shear": ("ssh", 60.0, 0.0, 1000.0),
    "bending": ("sbe", 1e-5, 0.0, 1e-3),
    "damping": ("sda", 0.25, 0.0, 2.0),
    "tearStrength": ("sts", 800.0, 0.0, 3000.0),
    "forceStrength": ("sfs", 0.0, 0.0, 500.0),
    "windSpeed": ("sws", 0.0, 0.0, 30.0),
    "density": ("sde", 0.15, 1e-4, 1.0),
}


def maya_useNewAPI() -> None:
    """By its presence, asks for version 2 of Maya's Python API."""


class SlakeCloth(om.MPxNode):
    NAME = "slakeCloth"
    # In the range that Autodesk leaves for use within a site. Scene files store it.
    ID = om.MTypeId(0x0007_51A0)
    attributes: ClassVar[dict[str, om.MObject]] = {}

    def __init__(self) -> None:
        om.MPxNode.__init__(self)
        self._cloth: Cloth | None = None

    def compute(self, plug: om.MPlug, block: om.MDataBlock) -> Any:
        if plug.attribute() != self.attributes["outputMesh"]:
            # This leaves the plug to Maya.
            return None
        data = om.MFnMeshData().create()
        try:
            self._seek(block)
        except slake.Error as error:
            om.MGlobal.displayError(f"{self.name()}: {error}")
        if self._cloth:
            _write_mesh(self._cloth.polygons(), data)
        block.outputValue(self.attributes["outputMesh"]).setMObject(data)
        block.setClean(plug)
        return self

    def _seek(self, block: om.MDataBlock) -> None:
        given = {name: block.inputValue(it) for name, it in self.attributes.items() if name != "outputMesh"}
        now, start = (given[name].asTime().asUnits(om.MTime.kSeconds) for name in ("time", "startTime"))
        if self._cloth is None or now <= start:
            setup = _read_setup(given)
            if self._cloth is None or self._cloth.setup != setup:
                self._cloth = None if setup is None else Cloth(setup)
        controls = Controls(
            stretch=given["stretch"].asDouble(),
            shear=given["shear"].asDouble(),
            bending=given["bending"].asDouble(),
            damping=given["damping"].asDouble(),
            tear_strength=given["tearStrength"].asDouble(),
            force_strength=given["forceStrength"].asDouble(),
            force_direction=_triple(given["forceDirection"].asFloat3()),
            wind_speed=given["windSpeed"].asDouble(),
            wind_direction=_triple(given["windDirection"].asFloat3()),
        )
        if self._cloth:
            self._cloth.seek(now - start, controls)


def _triple(parts: Any) -> Triple:
    return parts[0], parts[1], parts[2]


def _read_setup(given: dict[str, om.MDataHandle]) -> Setup | None:
    """`None` while no mesh is connected."""
    if given["inputMesh"].data().isNull():
        return None
    # The data of a `worldMesh` holds local points and a matrix, which this applies.
    mesh, pins = om.MFnMesh(given["inputMesh"].asMeshTransformed()), given["pins"].data()
    points = [_triple(point) for point in mesh.getPoints()]
    (counts, corners), (us, vs), (_, uv_ids) = mesh.getVertices(), mesh.getUVs(), mesh.getAssignedUVs()
    triangle_counts, triangle_corners = mesh.getTriangles()
    return Setup(
        mesh=Polygons(points, list(counts), list(corners), list(us), list(vs), list(uv_ids)),
        triangle_counts=list(triangle_counts),
        triangle_corners=list(triangle_corners),
        pins=[] if pins.isNull() else list(om.MFnIntArrayData(pins).array()),
        density=given["density"].asDouble(),
        fps=om.MTime(1.0, om.MTime.kSeconds).asUnits(om.MTime.uiUnit()),
        up=_triple(om.MGlobal.upAxis()),
    )


def _write_mesh(polygons: Polygons, data: om.MObject) -> None:
    mesh = om.MFnMesh()
    mesh.create([om.MPoint(point) for point in polygons.points], polygons.counts, polygons.corners, parent=data)
    if polygons.uv_ids:
        mesh.setUVs(polygons.us, polygons.vs)
        mesh.assignUVs(polygons.counts, polygons.uv_ids)


def _declare_attributes() -> None:
    inputs = {}
    numeric, typed, unit = om.MFnNumericAttribute(), om.MFnTypedAttribute(), om.MFnUnitAttribute()
    for name, (short, default, least, slider_end) in _NUMBERS.items():
        inputs[name] = numeric.create(name, short, om.MFnNumericData.kDouble, default)
        numeric.setMin(least)
        numeric.setSoftMax(slider_end)
        # The density is read at the start alone.
        numeric.keyable = name != "density"
    for name, short in (("forceDirection", "sfd"), ("windDirection", "swd")):
        inputs[name] = numeric.createPoint(name, short)
        numeric.default = (1.0, 0.0, 0.0)
        numeric.keyable = True
    inputs["time"] = unit.create("time", "stm", om.MFnUnitAttribute.kTime, 0.0)
    inputs["startTime"] = unit.create("startTime", "ssm", om.MFnUnitAttribute.kTime, 0.0)
    inputs["inputMesh"] = typed.create("inputMesh", "sim", om.MFnData.kMesh)
    inputs["pins"] = typed.create("pins", "spi", om.MFnData.kIntArray)
    output = typed.create("outputMesh", "som", om.MFnData.kMesh)
    typed.writable = False
    typed.storable = False

    SlakeCloth.attributes = {**inputs, "outputMesh": output}
    for attribute in SlakeCloth.attributes.values():
        SlakeCloth.addAttribute(attribute)
    for attribute in inputs.values():
        SlakeCloth.attributeAffects(attribute, output)


def initializePlugin(plugin: om.MObject) -> None:
    functions = om.MFnPlugin(plugin, "slake", slake.__version__)
    functions.registerNode(SlakeCloth.NAME, SlakeCloth.ID, SlakeCloth, _declare_attributes)


def uninitializePlugin(plugin: om.MObject) -> None:
    om.MFnPlugin(plugin).deregisterNode(SlakeCloth.ID)
