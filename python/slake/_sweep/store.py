"""A sweep's folder. Each finished job has a folder in it, which appears whole, and whose name ends in its digest."""

import json
import re
import shutil
import uuid
from pathlib import Path

from .._disk import write_whole
from .._errors import InputError, RunError
from .job import Result
from .plan import Point
from .table import shown

TABLE = "table.csv"
SHEET = "sheet.png"
_MARK = ".slake/sweep.json"
_RECORD = ".slake/job.json"
_STATE = ".slake/end.state"
_VERSION = 1


class Store:
    """Takes `folder` for a sweep, unless that would write over files of the user's."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and a sweep needs a folder")
        if (folder / _MARK).exists():
            if _read(folder / _MARK) is None:
                raise InputError(f"{folder} holds a sweep by a newer slake, or a damaged one; choose another folder")
        elif taken := [name for name in (TABLE, SHEET) if (folder / name).exists()]:
            raise InputError(f"{folder} already holds {taken[0]}, which no sweep wrote; choose another folder")
        else:
            write_whole(folder / _MARK, json.dumps({"version": _VERSION}).encode())
        self._names = {path.name.rpartition(".")[2]: path.name for path in folder.iterdir() if path.is_dir()}

    def recall(self, point: Point) -> bool:
        """Fills in `point`, if its job has been done."""
        name = self._names.get(point.digest)
        if name and (record := _read(self.folder / name / _RECORD)):
            point.folder, point.figures = name, record["figures"]
        return point.folder is not None

    def keep(self, point: Point, result: Result) -> None:
        """Writes a job's files."""
        # A value may be any text, and only its harmless characters go into the name.
        words = (re.sub(r"[^A-Za-z0-9.+-]+", "_", shown(value)).strip("_.")[:24] for value in point.values.values())
        name = f"{'_'.join(words)[:80].lstrip('-_') or 'job'}.{point.digest}"
        record = {"version": _VERSION, "set": point.job and point.job.source.overrides, "figures": result.figures}
        partial = self.folder / ".slake" / f"{uuid.uuid4().hex}.partial"
        try:
            for path, content in (result.files | {_STATE: result.state, _RECORD: json.dumps(record).encode()}).items():
                (partial / path).parent.mkdir(parents=True, exist_ok=True)
                (partial / path).write_bytes(content)
            partial.rename(self.folder / name)
        except OSError as error:
            # Another sweep may have done the same job meanwhile.
            if _read(self.folder / name / _RECORD) is None:
                raise RunError(f"cannot write {self.folder / name}: {error.strerror}") from error
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        self._names[point.digest] = name

    def state(self, name: str) -> bytes:
        """The saved world at the end of the job whose folder has this name."""
        return (self.folder / name / _STATE).read_bytes()


def _read(path: Path) -> dict[str, dict[str, object]] | None:
    """`None` if it is missing, damaged or of another version."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and record.get("version") == _VERSION else None
