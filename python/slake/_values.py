"""Checks what a caller passes, and makes plain values of it."""

import numbers
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]
Plain: TypeAlias = "bool | float | str | list[Plain] | dict[str, Plain]"

MAX_THREADS = 1024
# No key of a scene lies this deep. The limit also stops a list that holds itself.
MAX_DEPTH = 32


def plain(value: object, key: str, convert: Callable[[object], "Plain | None"] | None = None, depth: int = 0) -> Plain:
    """`value` in the types that TOML has. `key` names it in errors, and `convert` may take any other type."""
    if depth > MAX_DEPTH:
        raise InputError(f"{key[:80]}: this is nested over the limit of {MAX_DEPTH} levels")
    # Not only NumPy's own arrays: a column of pandas, say.
    if hasattr(value, "__array__") and not isinstance(value, type):
        value = np.asanyarray(value).tolist()
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return text(value, key)
    if isinstance(value, numbers.Real):
        try:
            return float(value)
        except OverflowError:
            raise InputError(f"{key}: this number is too large") from None
    if isinstance(value, Mapping):
        return {
            text(name, f"a key of {key or 'the scene'}"): plain(item, f"{key}.{name}".lstrip("."), convert, depth + 1)
            for name, item in value.items()
        }
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return [plain(item, f"{key}[{index}]", convert, depth + 1) for index, item in enumerate(value)]
    if convert and (converted := convert(value)) is not None:
        return converted
    raise InputError(f"{key}: expected a number, text, a list or a dict, found {_kind_of(value)}")


def text(value: object, key: str) -> str:
    """`value`, if it is valid Unicode text."""
    if not isinstance(value, str):
        raise InputError(f"{key}: expected text, found {_kind_of(value)}")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"{key}: {value!r} is not valid Unicode") from None
    return value


def flag(value: object, key: str) -> bool:
    """`value`, if it is a truth value. Python would take the text "false" for true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{key}: expected True or False, found {value!r}")
    return bool(value)


def absolute(value: object, key: str) -> Path:
    """`value` as a path that a change of folder leaves alone."""
    name = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(name, str):
        raise InputError(f"{key}: expected a path, found {_kind_of(value)}")
    try:
        is_valid = name and b"\0" not in os.fsencode(name)
    except UnicodeEncodeError:
        is_valid = False
    if not is_valid:
        raise InputError(f"{key}: {name!r} is not a path")
    # `abspath` would drop a `..` that follows a symbolic link, and so name another file.
    return Path(name).absolute()


def check_callback(value: object, key: str) -> None:
    """Refuses all but a function and `None`."""
    if value is not None and not callable(value):
        raise InputError(f"{key}: expected a function, found {_kind_of(value)}")


def whole(value: object, key: str, least: int, most: int) -> int:
    """`value`, if it is a whole number in this range."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise InputError(f"{key}: expected a whole number from {least} to {most}, found {value!r}")
    return int(value)


def number(value: object, key: str, least: float, most: float) -> float:
    """`value`, if it is a number in this range."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not least <= float(value) <= most:
        raise InputError(f"{key}: expected a number from {least:g} to {most:g}, found {value!r}")
    return float(value)


def thread_count(threads: int | None) -> int | None:
    """`threads`, if it is within the limit."""
    return None if threads is None else whole(threads, "threads", 1, MAX_THREADS)


def array(value: ArrayLike, key: str, *shapes: tuple[int | str, ...], integers: bool = False) -> NDArray[Any]:
    """`value` as an array of finite numbers, in one of `shapes`. A name in a shape stands for any length."""
    expected = " or ".join(str(shape).replace("'", "") for shape in shapes)
    if isinstance(value, np.ma.MaskedArray) and np.any(value.mask):
        raise InputError(f"{key}: some of its numbers are masked")
    try:
        found = np.asarray(value)
    except ValueError:
        raise InputError(f"{key}: expected an array of shape {expected}, found rows of unlike lengths") from None
    if found.dtype.kind not in ("iu" if integers else "biuf"):
        raise InputError(f"{key}: expected {'whole ' if integers else ''}numbers, found dtype {found.dtype}")
    if not any(_fits(found.shape, shape) for shape in shapes):
        raise InputError(f"{key}: expected an array of shape {expected}, found {found.shape}")
    if not (is_finite := np.isfinite(found)).all():
        place = ", ".join(map(str, np.unravel_index(np.argmin(is_finite), found.shape)))
        raise InputError(f"{key}[{place}] is not a finite number")
    return found


def vectors(value: ArrayLike, key: str, *shapes: tuple[int | str, ...]) -> bytes:
    """The doubles of an array in one of `shapes`."""
    return array(value, key, *shapes).astype(np.float64).tobytes()


def matrices(value: ArrayLike, key: str, shape: tuple[int | str, ...]) -> bytes:
    """The doubles of the columns of some 4 x 4 transforms, without their last row."""
    found = array(value, key, shape)
    if not np.allclose(found[..., 3, :], [0, 0, 0, 1], atol=1e-5):
        raise InputError(f"{key}: the last row of a transform is 0, 0, 0, 1, and its place is in the last column")
    return found[..., :3, :].swapaxes(-1, -2).astype(np.float64).tobytes()


def matrix(columns: Sequence[Sequence[float]]) -> NDArray[np.float64]:
    """The transform that has these."""
    return np.vstack([np.transpose(columns), [0, 0, 0, 1]])


def _fits(found: tuple[int, ...], shape: tuple[int | str, ...]) -> bool:
    return len(found) == len(shape) and all(isinstance(b, str) or a == b for a, b in zip(found, shape))


def _kind_of(value: object) -> str:
    return "None" if value is None else type(value).__name__
