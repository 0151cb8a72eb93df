"""Files that appear whole or not at all."""

import uuid
from pathlib import Path

from ._errors import RunError


def write_whole(path: Path, content: bytes) -> None:
    """Writes a file, and makes its folder if need be."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror}") from error
