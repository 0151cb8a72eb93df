"""A picture that a notebook can show."""

from dataclasses import dataclass, field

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
