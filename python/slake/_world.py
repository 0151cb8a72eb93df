"""A running simulation, and what can be done to it between steps."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _state
from ._errors import InputError, warn
from ._picture import Picture, Render
from ._readings import Bone, Buffers, Contact, Event, Ledger, RayHit, Tear, Wrench, borrow
from ._scene import Scene, SceneLike, as_scene, source_of
from ._surface import Body, Surface
from ._values import StrPath, array, matrices, matrix, number, plain, text, thread_count, vectors, whole

# Three numbers, of which any may be text with a unit.
Vector: TypeAlias = Sequence[float | str] | NDArray[Any]

MAX_FRAMES = 1_000_000
_MAX_INDEX = 10**9
_TABLES = "cloth", "clay", "soft", "rigid", "rod", "collider"
_PICKLE_VERSION = 1
# The actions that change the scene. The engine's own state holds what the others do.
_EDITS = frozenset({"move", "pour", "set", "unpin"})


class World:
    """A running simulation. It starts at frame 0, after the scene's pre-roll.

    A method that raises `InputError` leaves it as it was. Any thread may use it, and waits for its turn. Its
    pickle carries its scene and its state, and goes on to the bit.

    Args:
        scene: A `Scene`, or anything that one is made from.
        threads: One for each core by default. The result is the same with any number.
    """

    def __init__(self, scene: SceneLike, *, threads: int | None = None) -> None:
        self._scene, self._threads, self._lock = as_scene(scene), thread_count(threads), threading.RLock()
        self._adopt(_native.World(self._scene._native, self._threads), [])
        self._warnings_told = 0
        self._warn()

    def _adopt(self, native: _native.World, edits: _state.Edits) -> None:
        self._native, self._edits = native, edits
        # The engine's own, as of the last step. Putting warnings into words takes too long to do at every step.
        self._warning_count = 0
        # They wait here, so that Ctrl-C in the middle of a step loses none.
        self._tears: list[tuple[Any, ...]] = []
        self._surfaces: dict[str, _native.Surface] = {}

    def _warn(self) -> None:
        news = self.warnings[self._warnings_told :]
        self._warnings_told += len(news)
        for warning in news:
            warn(warning)

    @property
    def scene(self) -> Scene:
        """What it started from, or was restored into, without any later change."""
        return self._scene

    @property
    def frame(self) -> int:
        """How many frames have been run, of whatever length."""
        return self._native.frame()

    @property
    def time(self) -> float:
        """In s."""
        return self._native.time()

    @property
    def warnings(self) -> list[str]:
        """All that the scene's author should know so far. Each was also issued as a `SceneWarning`."""
        return self._native.warnings()

    @property
    def liquid(self) -> Ledger:
        """Where all liquid has come from, and where it is."""
        return Ledger(*self._native.ledger())

    @property
    def props(self) -> dict[str, Surface]:
        """All else with a name and a mesh: colliders, tools, `NAME+fray` of torn cloth, `drops` and `puddles`."""
        return {name: Surface(self, name) for name, _ in self._native.others()}

    def __getitem__(self, name: str) -> Body:
        """The body of this name. Raises `KeyError` if there is none."""
        if name not in self:
            raise KeyError(f"unknown body `{name}`; use one of: {', '.join(self)}")
        return Body(self, name)

    def __iter__(self) -> Iterator[str]:
        """The names of its bodies."""
        return iter(self._native.body_names())

    def _surface(self, name: str) -> _native.Surface:
        with self._lock:
            if name not in self._surfaces:
                body = self._native.body(name)
                self._surfaces.update([(name, body)] if body else self._native.others())
            if name not in self._surfaces:
                raise InputError(f"there is no `{name}` in the world as it is now")
            return self._surfaces[name]

    def step(self, frames: int = 1) -> list[Event]:
        """Advances by so many frames, and returns what has happened since the last step returned.

        Other threads run meanwhile. Ctrl-C stops it after the frame in hand, and the world can then go on.

        Raises:
            RunError: If a body's state stops being finite. Only `restore` is of use after that.
        """
        for _ in range(whole(frames, "frames", 0, MAX_FRAMES)):
            self._advance(None)
        return self._events()

    def step_by(self, dt: float) -> list[Event]:
        """Advances by `dt` seconds. What has been moved, dragged or posed gets there at the end of that time.

        Less than half a millisecond is not simulated, but is added to the next call. It returns and raises as `step`.
        """
        self._advance(number(dt, "dt", 0, MAX_FRAMES / self._scene.fps))
        return self._events()

    def _advance(self, dt: float | None) -> None:
        with self._lock:
            self._surfaces.clear()
            if (count := self._native.step(dt, self._tears, self._edits)) != self._warning_count:
                self._warning_count = count
                self._warn()

    def _events(self) -> list[Event]:
        with self._lock:
            events: list[Event] = [Tear(*fields) for fields in self._tears]
            self._tears.clear()
        return events

    def _apply(self, verb: str, **keys: object) -> None:
        action = {verb: plain({key: value for key, value in keys.items() if value is not None}, verb)}
        with self._lock:
            self._surfaces.clear()
            self._native.edit(action, action, self._edits if verb in _EDITS else [])

    @contextmanager
    def _changing(self) -> Iterator[_native.World]:
        with self._lock:
            self._surfaces.clear()
            yield self._native
            self._warn()

    def _edit(self, verb: str, value: object) -> int | None:
        with self._changing() as native:
            return native.edit({verb: value}, {verb: value}, self._edits)

    def add(self, kind: str, table: Mapping[str, Any]) -> None:
        """Adds a body or a collider. Its keyed values, motions, cuts and animation keep the world's time.

        Args:
            kind: `"cloth"`, `"clay"`, `"soft"`, `"rigid"`, `"rod"` or `"collider"`.
            table: Its keys, as in a scene that is a dict. So its paths are relative to the current folder.
        """
        if text(kind, "kind") not in _TABLES:
            raise InputError(f"unknown kind `{kind}`; use one of: {', '.join(_TABLES)}")
        source = source_of({kind: [table]})
        read = source.read()
        entry = {"add": source.packed(read, {})}
        with self._changing() as native:
            native.edit({"add": read}, entry, self._edits)

    def remove(self, name: str) -> None:
        """Takes out a body or a collider, with the seams, attachments, joints, grabs and commands that name it."""
        self._edit("remove", text(name, "name"))

    def add_pin(self, body: str, pin: Mapping[str, Any]) -> int:
        """Pins cloth, a rod or a soft body where it lies now, and returns the pin's index among that body's.

        Args:
            body: Its name.
            pin: The keys of a pin. A `box` or a `sphere` selects the `points` that are in it now, and `vertices` count
                among the body's `positions`.
        """
        return self._edit("add_pin", [text(body, "body"), plain(pin, "pin")]) or 0

    def remove_pin(self, body: str, pin: int) -> None:
        """Takes out one of a body's pins. The later ones move down by one."""
        self._edit("remove_pin", [text(body, "body"), whole(pin, "pin", 0, _MAX_INDEX)])

    def points(self, body: str) -> NDArray[np.float64]:
        """(n, 3), in m: the vertices of cloth or a rigid body, a soft body's control points, or a rod's centre line.

        For clay, they are the centres of its loose pieces.
        """
        return np.frombuffer(self._native.points(text(body, "body")), np.float64).reshape(-1, 3).copy()

    def velocities(self, body: str) -> NDArray[np.float64]:
        """(n, 3), those of its `points`, in m/s."""
        return np.frombuffer(self._native.velocities(text(body, "body")), np.float64).reshape(-1, 3).copy()

    def set_positions(self, body: str, positions: ArrayLike) -> None:
        """Puts each of a body's `points` in a place, in m, at once. A rigid body takes the pose that comes nearest."""
        with self._changing() as native:
            native.set_positions(text(body, "body"), vectors(positions, "positions", ("n", 3)))

    def set_velocities(self, body: str, velocities: ArrayLike) -> None:
        """Gives each of a body's `points` a velocity, in m/s. A single one stands for all."""
        with self._changing() as native:
            native.set_velocities(text(body, "body"), vectors(velocities, "velocities", ("n", 3), (3,)))

    def teleport(self, name: str, motion: ArrayLike) -> None:
        """Carries a body, or a `posed` collider and what that wears, by a rigid (4, 4) transform at once."""
        with self._changing() as native:
            native.teleport(text(name, "name"), matrices(motion, "motion", (4, 4)))

    def pose(self, collider: str, vertices: ArrayLike) -> None:
        """Takes the vertices of a `posed` collider to these places in world space, in m, over the next step."""
        self._native.pose(text(collider, "collider"), vectors(vertices, "vertices", ("n", 3)))

    def bones(self, collider: str) -> list[Bone]:
        """Those of a `posed` collider, as they stand now. Parents come before their children."""
        return [
            Bone(name, parent, matrix(pose)) for name, parent, pose in self._native.bones(text(collider, "collider"))
        ]

    def pose_bones(self, collider: str, poses: ArrayLike) -> None:
        """Takes each of those bones to a (4, 4) pose in world space over the next step, with the skin."""
        self._native.pose_bones(text(collider, "collider"), matrices(poses, "poses", ("n", 4, 4)))

    def contacts(self) -> list[Contact]:
        """Where bodies have touched each other or a collider in the last step, vertex by vertex."""
        return [Contact(body, other, *np.array(rows)) for body, other, rows in self._native.contacts()]

    def force(self, name: str) -> Wrench:
        """The force and torque on a body or a collider, on average over the last step.

        A body's come from its contacts, pins, grabs, seams and joints, so one at rest reads its weight, upwards. A
        collider's come from what touches it, the pins that follow it, and the weight of its ponds.
        """
        return Wrench(*np.array(self._native.force(text(name, "name"))))

    def pin_force(self, body: str, pin: int = 0) -> Wrench:
        """The force and torque with which a body has pulled on one of its pins, on average over the last step."""
        return Wrench(*np.array(self._native.pin_force(text(body, "body"), whole(pin, "pin", 0, _MAX_INDEX))))

    def cast_ray(self, origin: ArrayLike, direction: ArrayLike, ignore: Sequence[str] = ()) -> RayHit | None:
        """The first body or collider that a ray meets, on either side of its surface, unless `ignore` names it."""
        if isinstance(ignore, str) or not isinstance(ignore, Iterable):
            raise InputError("ignore: expected a list of names")
        ray = array(origin, "origin", (3,)).tolist(), array(direction, "direction", (3,)).tolist()
        hit = self._native.cast_ray(*ray, [text(name, "ignore") for name in ignore])
        return hit and RayHit(hit[0], hit[1], np.array(hit[2]), np.array(hit[3]), hit[4])

    def buffers(self, name: str) -> Buffers:
        """The mesh of a body or a collider, in the engine's own memory. That is used again once they are let go."""
        return borrow(self._native.buffers(text(name, "name")))

    def get(self, key: str) -> Any:
        """What a dotted key, such as `"cloth.flag.strength"`, is now: in SI units, and from its preset if need be."""
        value = self._native.get(text(key, "key"))
        if value is None:
            raise InputError(f"`{key}` has no value: it is no key of this scene, or is a file, or was left out")
        return value

    def set(self, key: str, value: object) -> None:
        """Changes a dotted key, such as `"air.wind"`. The scene reference marks those that can change as *live*."""
        self._apply("set", key=key, value=plain(value, "set.value"))

    def move(
        self,
        name: str,
        translate: Vector | None = None,
        rotate: Vector | None = None,
        *,
        quaternion: Vector | None = None,
        pin: int | None = None,
    ) -> None:
        """Moves a collider, a mop's handle or a pin over the next frame, or the target of a tool that sculpts.

        This takes the place of the rest of its `motion`.

        Args:
            name: That of the collider, the tool or the body.
            translate: How far it will have moved since the start, in m. As far as now, if left out.
            rotate: How far it will have turned since the start, in degrees about X, then Y, then Z. It goes
                the short way round.
            quaternion: In place of `rotate`, the same as (x, y, z, w).
            pin: Which of the body's pins, from 0.
        """
        self._apply("move", name=name, translate=translate, rotate=rotate, quaternion=quaternion, pin=pin)

    def unpin(self, body: str, pin: int = 0) -> None:
        """Makes one of a body's pins let go. Clay lets go of its base and all its pins."""
        self._apply("unpin", body=body, pin=pin)

    def grab(
        self,
        body: str,
        point: Vector | None = None,
        *,
        controls: Sequence[int] | NDArray[Any] | None = None,
        hand: int = 0,
    ) -> None:
        """Takes hold of any body but clay. A grab that is left where it is serves as a pin.

        Args:
            body: Its name.
            point: It is held where it is nearest to this, in m.
            controls: In place of `point`, indices into a soft body's `controls`.
            hand: Any number, by which `drag` and `release` name this grab.
        """
        self._apply("grab", body=body, point=point, controls=controls, hand=hand)

    def drag(self, to: Vector, *, hand: int = 0) -> None:
        """Moves a hand to this place, in m, at an even pace over the next frame."""
        self._apply("drag", to=to, hand=hand)

    def release(self, *, hand: int = 0) -> None:
        """Opens a hand. What it held keeps its velocity."""
        self._apply("release", hand=hand)

    def cut(self, body: str, path: Sequence[Vector] | NDArray[Any]) -> None:
        """Cuts cloth along the line through two or more points on it, in m. The next step returns the tears."""
        self._apply("cut", body=body, path=path)

    def pour(
        self,
        position: Vector,
        volume: float | str,
        *,
        liquid: str | Mapping[str, Any] = "water",
        velocity: Vector | None = None,
        duration: float | str | None = None,
    ) -> None:
        """Starts to release drops.

        Args:
            position: Where they start, in m.
            volume: All that is poured, in m3, or such as `"5 ml"`.
            liquid: A preset's name, or a table as in a scene.
            velocity: With which they start, in m/s.
            duration: How long it takes, in s. One frame, if left out.
        """
        self._apply("pour", position=position, volume=volume, liquid=liquid, velocity=velocity, duration=duration)

    def undo(self, body: str) -> None:
        """Takes back the last stroke on the clay of this name, if there is one."""
        self._apply("undo", body=body)

    def redo(self, body: str) -> None:
        """Makes again the stroke that was last undone, if there is one."""
        self._apply("redo", body=body)

    def save(self) -> bytes:
        """All that `restore` needs besides the scene, in a versioned format that may be kept in a file."""
        with self._lock:
            return _state.pack(self._scene._native.digest, self._edits, self._native.save())

    def restore(self, state: bytes, *, scene: SceneLike | None = None) -> None:
        """Becomes a world of the same scene that was saved. Its next frames are, to the bit, what that one's were.

        Args:
            state: What `save` returned.
            scene: Goes on in this one instead. It is for poses that are not known ahead, so it should differ only in
                how its meshes are animated after time 0. Other bodies or another `fps` are refused.
        """
        chosen = self._scene if scene is None else as_scene(scene)
        if chosen.fps != self._scene.fps:
            raise InputError(f"a world at {self._scene.fps:g} frames a second cannot go on at {chosen.fps:g}")
        edits, engine = _state.unpack(state, self._scene._native.digest if scene is None else None)
        restored = _native.World.restore(chosen._native, _state.read_files(edits), engine, self._threads)
        with self._lock:
            self._scene = chosen
            self._adopt(restored, edits)
            self._warnings_told = len(self.warnings)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {"version": _PICKLE_VERSION, "scene": self._scene, "threads": self._threads, "state": self.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _PICKLE_VERSION:
            raise InputError("this world was pickled by a newer slake")
        self._scene, self._threads, self._lock = state["scene"], state["threads"], threading.RLock()
        self.restore(state["state"])

    def picture(
        self, size: tuple[int, int] | None = None, *, camera: ArrayLike | None = None, target: ArrayLike | None = None
    ) -> Picture:
        """Draws it as it is now. What is left out comes from the scene's `preview`.

        Args:
            size: Width and height, from 16 to 4096 pixels.
            camera: Where the camera stands, in m.
            target: What it looks at, in m.
        """
        shot = _size(size), _place(camera, "camera"), _place(target, "target"), None
        with self._lock:
            return Picture(_native.Series.of_world(self._native).draw(self._native, shot))

    def render(
        self,
        size: tuple[int, int] | None = None,
        *,
        camera: ArrayLike | None = None,
        target: ArrayLike | None = None,
        fov: float | None = None,
    ) -> Render:
        """Colour, depth and a mask of it as it is now. `fov` is in degrees from top to bottom; see also `picture`."""
        fov = None if fov is None else number(fov, "fov", 0.1, 170)
        shot = _size(size), _place(camera, "camera"), _place(target, "target"), fov
        (width, height), (color, depth, mask), names, pose, fov = _native.Series.capture(self._native, shot)
        return Render(
            np.frombuffer(color, np.uint8).reshape(height, width, 3),
            np.frombuffer(depth, np.float32).reshape(height, width),
            np.frombuffer(mask, np.int32).reshape(height, width),
            tuple(names),
            matrix(pose),
            fov,
        )

    def _repr_png_(self) -> bytes:
        return self.picture().png

    def __repr__(self) -> str:
        return f"<slake.World of {', '.join(self) or 'no bodies'}>"


def _size(size: tuple[int, int] | None) -> tuple[int, int] | None:
    if size is None:
        return None
    width, height = (whole(side, "size", 16, 4096) for side in array(size, "size", (2,)).tolist())
    return width, height


def _place(point: ArrayLike | None, key: str) -> list[float] | None:
    if point is None:
        return None
    place = array(point, key, (3,)).astype(np.float64)
    if np.abs(place).max() > 1e6:
        raise InputError(f"{key}: {place.tolist()} is outside the range -1e6 to 1e6 m")
    return [float(coordinate) for coordinate in place]


def load(path: StrPath, overrides: Mapping[str, Any] | None = None, *, threads: int | None = None) -> World:
    """The world of a scene file, at frame 0. `overrides` are as for `Scene`, and `threads` as for `World`."""
    return World(Scene(path, overrides), threads=threads)
