"""Pictures of a world, for a notebook or for a program."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ._disk import write_whole
from ._errors import InputError
from ._values import StrPath, absolute


@dataclass(frozen=True)
class Picture:
    """A picture. As the value of a notebook's cell, it shows itself."""

    png: bytes = field(repr=False)
    """The whole PNG file."""

    def save(self, path: StrPath) -> None:
        """Writes it to a file whose name ends in `.png`."""
        file = absolute(path, "path")
        if file.suffix.lower() != ".png":
            raise InputError(f"a picture is a PNG, so {path} must end in .png")
        write_whole(file, self.png)

    def _repr_png_(self) -> bytes:
        return self.png


@dataclass(frozen=True, eq=False)
class Render:
    """What a camera sees, as read-only arrays whose first row is the top one."""

    color: NDArray[np.uint8] = field(repr=False)
    """(height, width, 3), in sRGB."""
    depth: NDArray[np.float32] = field(repr=False)
    """(height, width), in m along the camera's axis. It is infinite where there is nothing."""
    mask: NDArray[np.int32] = field(repr=False)
    """(height, width), the index in `names` of what is seen, or -1."""
    names: tuple[str, ...]
    """Those of the bodies, and then of all else that is drawn."""
    camera: NDArray[np.float64] = field(repr=False)
    """(4, 4), from the camera's coordinates to the world's. It looks along its own -Z, with Y up."""
    fov: float
    """From the top to the bottom, in degrees."""
