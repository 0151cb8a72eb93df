"""The `slake` command: the compiled one, and `slake sweep`."""

import signal
import sys

from . import _native
from ._sweep import command


def main() -> int:
    """Runs the command in `sys.argv`, and returns its exit status."""
    words = sys.argv[1:]
    if words[:1] == ["sweep"]:
        return command.main(words[1:])
    # Python's handler would put off Ctrl-C until the command had returned.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["slake", *words])


if __name__ == "__main__":
    sys.exit(main())
