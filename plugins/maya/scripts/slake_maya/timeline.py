"""A world that can be played, steered, rewound and scrubbed."""

from collections.abc import Mapping

import slake

Values = Mapping[str, object]

# The most frames that one seek may simulate afresh. A host waits meanwhile, so a slip in a frame number would hang it.
MAX_JUMP = 2000


class Timeline:
    """Remembers the values with which each frame was played, and saves the world now and then.

    Going back restores a saved world and plays the same values again, which gives the same frame to the bit.

    Args:
        world: At frame 0.
        memory: How many bytes of saved worlds to keep. Beyond that they are thinned, and rewinding takes longer.
    """

    def __init__(self, world: slake.World, memory: int = 512 << 20) -> None:
        self.world, self._memory = world, memory
        # The values of the step that follows each frame.
        self._played: list[Values] = []
        self._saved, self._spacing = {0: world.save()}, 8

    @property
    def saved_bytes(self) -> int:
        return sum(map(len, self._saved.values()))

    def seek(self, frame: int, values: Values) -> None:
        """Brings the world to `frame`, or to 0 if that is earlier. `values` are by dotted key, the same keys each time.

        An earlier frame is shown as it was played. So is a later one that was played with these values. Otherwise, the
        world goes on from where it is with these, and what had been played after that is forgotten.

        Raises:
            slake.Error: If a value is refused, or the simulation breaks down. The world is then at the last good frame.
        """
        frame, now = max(frame, 0), self.world.frame
        known = min(frame, len(self._played))
        if known > now and self._played[known - 1] != values:
            known = now
        if frame - known > MAX_JUMP:
            raise slake.InputError(f"this is over the limit of {MAX_JUMP} new frames at once; play or jump in parts")
        self._replay(known)
        if frame > known:
            del self._played[known:]
            self._saved = {at: state for at, state in self._saved.items() if at <= known}
        for _ in range(frame - known):
            self._play(dict(values))

    def _replay(self, frame: int, *, is_spoilt: bool = False) -> None:
        nearest = max(at for at in self._saved if at <= frame)
        if is_spoilt or not nearest <= self.world.frame <= frame:
            self.world.restore(self._saved[nearest])
        for values in self._played[self.world.frame : frame]:
            self._step(values)

    def _play(self, values: Values) -> None:
        try:
            self._step(values)
        except slake.Error:
            self._replay(len(self._played), is_spoilt=True)
            raise
        self._played.append(values)
        if self.world.frame % self._spacing == 0:
            self._saved[self.world.frame] = self.world.save()
        while self.saved_bytes > self._memory and len(self._saved) > 1:
            self._spacing *= 2
            self._saved = {at: state for at, state in self._saved.items() if at % self._spacing == 0}

    def _step(self, values: Values) -> None:
        before = self._played[self.world.frame - 1] if self.world.frame else {}
        for key, value in values.items():
            if before.get(key) != value:
                self.world.set(key, value)
        self.world.step()
