"""A Gymnasium environment in which a gripper folds a towel, corner to corner.

`python fold_towel.py` folds one by a script, and saves what the camera saw as `fold_towel.gif`. It needs `gymnasium`.
"""

from typing import Any, TypeAlias

import gymnasium
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import slake

Array: TypeAlias = NDArray[np.float32]

CELLS = 14
# In m: the towel's side, how near the gripper must be to what it grasps, and how low and how far its tip can go.
SIDE, GRASP, LOWEST, REACH = 0.3, 0.02, 0.005, 0.4
# The gripper's top speed, in m/s.
SPEED = 0.4
FPS, FRAMES_A_STEP, MOST_STEPS = 50, 5, 60
# The towel counts as folded when its two halves lie this near each other on average, in m.
FOLDED = 0.02
HOME = np.array([0, 0.1, 0])

SCENE = {
    "world": {"fps": FPS, "quality": "fast"},
    "cloth": [
        {
            "name": "towel",
            "shape": {"sheet": {"size": [SIDE, SIDE], "cells": [CELLS, CELLS]}},
            "position": [0, 0.0015, 0],
            "density": 0.4,
            "thickness": "3 mm",
            "texture": {"stripes": {"colors": ["#1f6f78", "#f4efe4"], "repeat": 5}},
        }
    ],
    "collider": [
        {"name": "table", "shape": "plane", "friction": 1.5},
        # Its tip is at `HOME`.
        {"name": "gripper", "shape": {"capsule": {"radius": 0.01, "length": 0.1}}, "position": HOME + [0, 0.06, 0]},
    ],
}


class FoldTowel(gymnasium.Env[Array, Array]):
    """An action is the gripper's velocity as a share of its top speed, and then a number that closes it if above 0.

    An observation is the towel's four corners and the gripper's tip in m, the force on the gripper in N, and whether it
    holds the towel. The reward is how much nearer the two halves have come, in m. Closing pins the nearest vertex.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": FPS // FRAMES_A_STEP}
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.Box(-1, 1, (4,), np.float32)
        self.observation_space = gymnasium.spaces.Box(-100, 100, (19,), np.float32)
        self.world = slake.World(SCENE, threads=1)
        self._start = self.world.save()
        self._tip, self._holds = HOME.copy(), False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.world.restore(self._start)
        self._tip, self._holds = HOME.copy(), False
        angle, (x, z) = self.np_random.uniform(-np.pi, np.pi), self.np_random.uniform(-0.05, 0.05, 2)
        cos, sin = np.cos(angle), np.sin(angle)
        self.world.teleport("towel", [[cos, 0, sin, x], [0, 1, 0, 0], [-sin, 0, cos, z], [0, 0, 0, 1]])
        return self._observe(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        before = self._gap()
        self._grip(bool(action[3] > 0))
        dt = FRAMES_A_STEP / FPS
        self._tip = np.clip(self._tip + np.clip(action[:3], -1, 1) * SPEED * dt, [-REACH, LOWEST, -REACH], REACH)
        self.world.move("gripper", self._tip - HOME)
        self.world.step_by(dt)
        gap = self._gap()
        is_folded, is_late = gap < FOLDED and not self._holds, self.world.frame >= MOST_STEPS * FRAMES_A_STEP
        return self._observe(), before - gap, is_folded, is_late, {"gap": gap}

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return None
        return self.world.render((320, 240), camera=[0, 0.6, 0.8], target=[0, 0.03, 0]).color

    def _grip(self, is_closed: bool) -> None:
        distances = np.linalg.norm(self.world.points("towel") - self._tip, axis=1)
        if is_closed and distances.min() < GRASP and not self._holds:
            region = {"vertices": [distances.argmin()]}
            self.world.add_pin("towel", {"region": region, "follow": {"collider": "gripper"}})
            self._holds = True
        elif self._holds and not is_closed:
            self.world.remove_pin("towel", 0)
            self._holds = False

    def _grid(self) -> NDArray[np.float64]:
        return self.world.points("towel")[: (CELLS + 1) ** 2].reshape(CELLS + 1, CELLS + 1, 3)

    def _gap(self) -> float:
        """The mean distance from each vertex to its mirror image across the diagonal, in m."""
        grid = self._grid()
        return float(np.linalg.norm(grid - grid.swapaxes(0, 1), axis=2).mean())

    def _observe(self) -> Array:
        force = np.clip(self.world.force("gripper").force, -100, 100)
        return np.hstack([self._grid()[::CELLS, ::CELLS].ravel(), self._tip, force, self._holds]).astype(np.float32)


def script(first: Array) -> list[Array]:
    """The actions that fold the towel of a `first` observation: fetch one corner, and carry it over to the other."""
    corners, tip, up = first[:12].reshape(4, 3), first[12:15], np.array([0, 1, 0])
    start, end = corners[1] + up * LOWEST, corners[2] + up * 3 * LOWEST
    arc = [start + (end - start) * share + up * 0.1 * np.sin(np.pi * share) for share in np.linspace(0, 1, 21)[1:]]
    path = [*np.linspace(tip, start, 9), *arc, *np.linspace(end + up * 0.002, end + up * 0.05, 4)]
    grips = [-1] * 8 + [1] * len(arc) + [-1] * 4
    velocities = np.diff(path, axis=0) / (SPEED * FRAMES_A_STEP / FPS)
    return list(np.column_stack([velocities, grips]).astype(np.float32))


def main() -> None:
    env, frames = FoldTowel("rgb_array"), []
    for action in script(env.reset(seed=0)[0]):
        observation, _, is_folded, _, info = env.step(action)
        print(f"gap {info['gap']:.3f} m, pull {np.linalg.norm(observation[15:18]):.2f} N, folded: {is_folded}")
        frames.append(Image.fromarray(env.render()))
    frames[0].save("fold_towel.gif", save_all=True, append_images=frames[1:], duration=100, loop=0)


if __name__ == "__main__":
    main()
