"""A mesh made of arrays. It is kept as binary PLY, so that it is read, checked and exported like any other."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError
from ._values import array, text

# A PLY reader takes vertex properties of these names for something else.
_RESERVED = re.compile(r"n?[xyz]|(texture_)?[stuv]|[rgb]|(diffuse_)?(red|green|blue)", re.IGNORECASE)
_PLY_TYPES = {"float32": "float", "float64": "double", "int32": "int", "uint8": "uchar"}
_CHANNELS = ("red", "green", "blue")


class Mesh:
    """Triangles that can stand wherever a scene takes the path of a mesh file. The arrays are copied.

    Args:
        positions: (n, 3), in m. For a collider, (frames, n, 3) is an animation with one pose for each frame.
        triangles: (m, 3) indices into `positions`.
        uvs: (n, 2) for each vertex, or (m, 3, 2) for each corner.
        colors: (n, 3), in sRGB from 0 to 1.
        attributes: (n,) arrays by name. A scene paints with one as `{"property": name}`.
        materials: (k, 3), the colour of each material, in sRGB from 0 to 1.
        material_indices: (m,), each triangle's place in `materials`. The first, if left out.

    Raises:
        InputError: For a wrong shape or dtype, a number that is not finite, or an index out of range.
    """

    def __init__(
        self,
        positions: ArrayLike,
        triangles: ArrayLike,
        *,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        attributes: Mapping[str, ArrayLike] | None = None,
        materials: ArrayLike | None = None,
        material_indices: ArrayLike | None = None,
    ) -> None:
        given = array(positions, "positions", ("n", 3), ("frames", "n", 3))
        corners = array(triangles, "triangles", ("m", 3), integers=True)
        if not given.size or not corners.size:
            raise InputError("the mesh has no faces" if given.size else "the mesh has no vertices")
        poses = given.reshape(-1, *given.shape[-2:]).astype("<f4" if given.dtype == np.float32 else "<f8")
        count = poses.shape[1]
        _check_indices(corners, count, "vertex")
        bare_faces = {"vertex_indices": corners.astype("<i4")}
        elements = {
            "vertex": _vertex_paint(count, colors, {} if attributes is None else attributes),
            "face": dict(bare_faces),
        }
        if uvs is not None:
            mapped = _single(array(uvs, "uvs", (count, 2), (len(corners), 3, 2)), "uvs")
            elements["face"]["texcoord"] = (mapped[corners] if mapped.ndim == 2 else mapped).reshape(-1, 6)
        if materials is not None:
            palette = _colors(materials, "materials", "k")
            elements["material"] = {f"diffuse_{name}": column for name, column in zip(_CHANNELS, palette.T)}
        if material_indices is not None:
            indices = array(material_indices, "material_indices", (len(corners),), integers=True)
            _check_indices(indices, 0 if materials is None else len(palette), "material")
            elements["face"]["material_index"] = indices.astype("<i4")

        elements["vertex"] = dict(zip("xyz", poses[0].T)) | elements["vertex"]
        files = [
            _ply(elements),
            *(_ply({"vertex": dict(zip("xyz", pose.T)), "face": bare_faces}) for pose in poses[1:]),
        ]
        digest = hashlib.sha256()
        for file in files:
            digest.update(file)
        # Named by content, so that no two meshes, nor the frames of two animations, can be mixed up.
        stem = f"mesh-{digest.hexdigest()[:16]}"
        is_animated = given.ndim == 3
        self._name = f"{stem}.####.ply" if is_animated else f"{stem}.ply"
        self._files = {self._name.replace("####", f"{frame:04}"): file for frame, file in enumerate(files)}
        self._summary = f"{count} vertices, {len(corners)} triangles" + f", {len(files)} frames" * is_animated

    def __repr__(self) -> str:
        return f"<slake.Mesh of {self._summary}>"


def _check_indices(indices: NDArray[Any], count: int, noun: str) -> None:
    strays = indices[(indices < 0) | (indices >= count)]
    if strays.size:
        raise InputError(f"a face uses {noun} {strays[0]}, but there are only {count}, counted from 0")


def _single(values: NDArray[Any], key: str) -> NDArray[Any]:
    if np.abs(values.astype(np.float64)).max() > np.finfo(np.float32).max:
        raise InputError(f"{key}: a number is too large for single precision")
    return values.astype("<f4")


def _colors(colors: ArrayLike, key: str, count: int | str) -> NDArray[Any]:
    found = array(colors, key, (count, 3))
    if not found.size or found.min() < 0 or found.max() > 1:
        raise InputError(f"{key}: expected colours from 0 to 1")
    return found.astype("<f4")


def _vertex_paint(count: int, colors: ArrayLike | None, attributes: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
    if not isinstance(attributes, Mapping):
        raise InputError(f"attributes: expected a dict of arrays by name, found {type(attributes).__name__}")
    columns = {} if colors is None else dict(zip(_CHANNELS, _colors(colors, "colors", count).T))
    for name, values in attributes.items():
        if not re.fullmatch(r"\w+", text(name, "an attribute's name"), re.ASCII) or _RESERVED.fullmatch(name):
            rule = "use ASCII letters, digits and `_`, and no name of a coordinate or a colour"
            raise InputError(f"an attribute cannot be called {name!r}: {rule}")
        key = f"attributes[{name!r}]"
        columns[name] = _single(array(values, key, (count,)), key)
    return columns


def _ply(elements: Mapping[str, Mapping[str, NDArray[Any]]]) -> bytes:
    """Each element has columns by name. A column of two dimensions is a list property."""
    header, tables = ["ply", "format binary_little_endian 1.0"], []
    for element, columns in elements.items():
        rows = len(next(iter(columns.values())))
        header.append(f"element {element} {rows}")
        cells: list[NDArray[Any]] = []
        for name, column in columns.items():
            if is_list := column.ndim == 2:
                cells.append(np.full((rows, 1), column.shape[1], np.uint8))
            header.append(f"property {'list uchar ' * is_list}{_PLY_TYPES[column.dtype.name]} {name}")
            cells.append(np.ascontiguousarray(column).reshape(rows, -1).view(np.uint8))
        tables.append(np.hstack(cells).tobytes())
    return "\n".join([*header, "end_header", ""]).encode() + b"".join(tables)
