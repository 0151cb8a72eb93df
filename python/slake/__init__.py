"""A simulator for soft, wet and breaking materials: cloth, liquid, jelly and clay.

    world = slake.load("torn-flag.toml")
    world.step()
    world["flag"].positions

Space is right-handed with Y up. A bare number is SI, except that angles are degrees; any quantity may instead be text
with a unit, such as "2 mm". Only the names listed here are public.
"""

from ._bake import Progress, bake
from ._batch import step_all
from ._errors import Error, InputError, RunError, SceneWarning
from ._mesh import Mesh
from ._native import VERSION
from ._picture import Picture, Render
from ._readings import Bone, Buffers, Contact, Event, Ledger, RayHit, Tear, Wrench
from ._scene import Scene, write_scene
from ._surface import Body, Surface
from ._sweep import Sweep, sweep
from ._world import World, load

__version__: str = VERSION

__all__ = [
    "Body",
    "Bone",
    "Buffers",
    "Contact",
    "Error",
    "Event",
    "InputError",
    "Ledger",
    "Mesh",
    "Picture",
    "Progress",
    "RayHit",
    "Render",
    "RunError",
    "Scene",
    "SceneWarning",
    "Surface",
    "Sweep",
    "Tear",
    "World",
    "Wrench",
    "bake",
    "load",
    "step_all",
    "sweep",
    "write_scene",
]

# Tracebacks and pickles then name nothing private.
for _name in __all__:
    globals()[_name].__module__ = __name__
del _name, VERSION
