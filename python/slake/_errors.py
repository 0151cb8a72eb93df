"""What slake raises, and warns with."""

import inspect
import warnings


class Error(Exception):
    """The base of slake's exceptions."""


class InputError(Error, ValueError):
    """A scene, a mesh, an argument or a folder was refused, and nothing has changed. The command exits with 2."""


class RunError(Error, RuntimeError):
    """A simulation broke down, or a file could not be written. The command exits with 1."""


class SceneWarning(UserWarning):
    """Something that the scene's author should know, such as that a fabric is softer than stated."""


def warn(message: str) -> None:
    """Issues a `SceneWarning` from the line that called into the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SceneWarning, stacklevel=level)
