"""A scene: what a world starts with, from a file or from Python's own values."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._disk import write_whole
from ._errors import InputError
from ._mesh import Mesh
from ._values import Plain, StrPath, plain, text

SceneLike: TypeAlias = "Scene | StrPath | Mapping[str, Any]"

_PICKLE_VERSION = 1
# What `slake run` reads at most, in bytes.
_MAX_FILE_SIZE = 4 << 20


class Typed(str):
    """An override's value as it was typed on the command line, which the key's own form makes sense of."""


@dataclasses.dataclass(frozen=True)
class Source:
    """All that a scene is read from. Paths are absolute, so that a change of folder changes nothing."""

    path: str
    text: str
    is_generated: bool
    overrides: tuple[str, ...] = ()
    # Files that are read in place of those on the disk.
    carried: Mapping[str, bytes] = dataclasses.field(default_factory=dict)

    @staticmethod
    def of(scene: SceneLike) -> "Source":
        if isinstance(scene, Scene):
            return scene._source
        if isinstance(scene, Mapping):
            path = os.path.abspath("scene.toml")
            tables, files = _without_meshes(scene, "", "")
            return Source(path, _native.toml_document(tables), True, carried=_beside(path, files))
        if isinstance(scene, str | os.PathLike):
            path = os.path.abspath(scene)
            return Source(path, _native.read_text(path), False)
        raise InputError(f"expected a scene, a path or a dict, found {type(scene).__name__}")

    def overridden(self, overrides: Mapping[str, Any]) -> "Source":
        if not isinstance(overrides, Mapping):
            raise InputError('overrides: expected a dict, such as {"world.fps": 24}')
        words, carried = list(self.overrides), dict(self.carried)
        for key, value in overrides.items():
            if "=" in text(key, "an override's key"):
                raise InputError(f"`{key}` is not a key")
            converted, files = _without_meshes(value, key, "")
            words.append(f"{key}={value if isinstance(value, Typed) else _native.toml_value(converted)}")
            carried |= _beside(self.path, files)
        return dataclasses.replace(self, overrides=tuple(words), carried=carried)

    def read(self) -> _native.Scene:
        return _native.Scene(self.path, self.text, list(self.overrides), dict(self.carried), self.is_generated)

    def packed(self, read: _native.Scene, known: dict[str, bytes]) -> "Source":
        """The same, carrying every file that `read` came from. `known` shares their bytes between scenes."""
        paths = [str(path) for path in read.inputs]
        known |= self.carried
        try:
            known |= {path: Path(path).read_bytes() for path in paths if path not in known}
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
        return dataclasses.replace(self, carried={path: known[path] for path in paths})


class Scene:
    """What a world starts with. It never changes, and its pickle carries its meshes and images along.

    Args:
        source: The path of a scene file; or a dict with the same keys, in which arrays may stand for lists and a
            `Mesh` for a mesh file, and whose paths are relative to the current folder; or another scene.
        overrides: Values by dotted key, as for `slake run --set`: `{"cloth.flag.material": "silk"}`.

    Raises:
        InputError: If a file cannot be read, or a key or a kind of value is not one that a scene can have.
    """

    def __init__(self, source: SceneLike, overrides: Mapping[str, Any] | None = None) -> None:
        self._read_from(Source.of(source).overridden({} if overrides is None else overrides))

    def _read_from(self, source: Source) -> None:
        self._source, self._native = source, source.read()

    @property
    def fps(self) -> float:
        """Frames a second."""
        return self._native.fps

    @property
    def frames(self) -> int:
        """How many frames follow frame 0 in a bake."""
        return self._native.frames

    def check(self) -> list[str]:
        """Validates it against its ranges and meshes, as `slake check` does, and returns the warnings."""
        return self._native.check()

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION, **vars(self._source.packed(self._native, {}))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = dict(state)
        if fields.pop("version") != _PICKLE_VERSION:
            raise InputError("this scene was pickled by a newer slake")
        self._read_from(Source(**fields))

    def __repr__(self) -> str:
        origin = "a dict" if self._source.is_generated else self._source.path
        return f"<slake.Scene of {self.frames} frames, from {origin}>"


def as_scene(scene: SceneLike) -> Scene:
    """`scene`, read if it has not been."""
    return scene if isinstance(scene, Scene) else Scene(scene)


def write_scene(tables: Mapping[str, Any], path: StrPath) -> None:
    """Writes a dict as a scene file for `slake run`, in place of any that is there.

    Each `Mesh` in it goes to the folder `meshes` beside the file. Paths in it are written as they are, so they are
    relative to the file.

    Raises:
        InputError: If it is no valid scene. Nothing is written then.
        RunError: If a file cannot be written.
    """
    if not isinstance(tables, Mapping):
        raise InputError(f"expected a dict, found {type(tables).__name__}")
    path = os.path.abspath(path)
    converted, files = _without_meshes(tables, "", "meshes/")
    source = Source(path, _native.toml_document(converted), True, carried=_beside(path, files))
    if len(source.text.encode()) > _MAX_FILE_SIZE:
        raise InputError(f"{path} would be over the limit of 4 MiB for a scene; pick many vertices by `region.paint`")
    source.read().check()
    for file, content in [*source.carried.items(), (path, source.text.encode())]:
        write_whole(Path(file), content)


def _without_meshes(value: object, key: str, folder: str) -> tuple[Plain, dict[str, bytes]]:
    """`value` with a path in `folder` for each mesh, and the files at those paths."""
    files: dict[str, bytes] = {}

    def name_mesh(mesh: object) -> str | None:
        if not isinstance(mesh, Mesh):
            return None
        files.update({folder + name: content for name, content in mesh._files.items()})
        return folder + mesh._name

    return plain(value, key, name_mesh), files


def _beside(scene_path: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {str(Path(scene_path).parent / name): content for name, content in files.items()}
