"""A saved world: a signature, a checksum of the rest, a line of JSON, and the engine's own state.

The engine needs the scene as it stood when it was saved, so the JSON lists the edits that have changed it.
"""

import base64
import json
import zlib
from typing import Any, TypeAlias

from ._errors import InputError
from ._source import Source

# Each edit, after its time in frames and the first frame whose commands had not been done by then. An `add` holds the
# `Source` of a scene that has just that table.
Edits: TypeAlias = list[tuple[float, float, dict[str, Any]]]

_SIGNATURE = b"slake state\n"
_VERSION = 2


def pack(scene_digest: str, edits: Edits, engine: bytes) -> bytes:
    header = json.dumps({"version": _VERSION, "scene": scene_digest, "edits": edits}, default=_encode_source)
    content = header.encode() + b"\n" + engine
    return _SIGNATURE + _checksum(content) + content


def unpack(state: object, scene_digest: str | None) -> tuple[Edits, bytes]:
    """Without a digest, it may be of any scene."""
    if not isinstance(state, bytes | bytearray | memoryview) or not (whole := bytes(state)).startswith(_SIGNATURE):
        raise InputError("this is not a saved world; expected the bytes that `save` returned")
    rest = whole.removeprefix(_SIGNATURE)
    if rest[:4] != _checksum(rest[4:]):
        raise InputError("this saved world is damaged")
    line, _, engine = rest[4:].partition(b"\n")
    header = json.loads(line)
    if header["version"] > _VERSION:
        raise InputError("this world was saved by a newer slake")
    if scene_digest not in (None, header["scene"]):
        raise InputError("this world was saved from another scene: a value, a mesh or an image differs")
    if header["version"] == 1:
        return [(frame, frame, action) for frame, action in header["edits"]], engine
    return [(frame, pending, _decode_source(edit)) for frame, pending, edit in header["edits"]], engine


def read_files(edits: Edits) -> Edits:
    """The same, with a scene in place of each source."""
    return [(frame, pending, {"add": it["add"].read()} if "add" in it else it) for frame, pending, it in edits]


def _encode_source(source: Source) -> list[Any]:
    files = {path: base64.b64encode(content).decode() for path, content in source.memory_files.items()}
    return [source.path, source.text, files]


def _decode_source(edit: dict[str, Any]) -> dict[str, Any]:
    if "add" not in edit:
        return edit
    path, text, files = edit["add"]
    memory_files = {name: base64.b64decode(content) for name, content in files.items()}
    return {"add": Source(path, text, True, memory_files=memory_files).arrived()}


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")
