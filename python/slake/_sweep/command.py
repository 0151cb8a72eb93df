"""`slake sweep`."""

import argparse
import contextlib
import math
import re
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from .._errors import Error, InputError
from .._scene import Scene
from .._source import Typed
from .run import sweep
from .table import shown


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="slake sweep",
        usage="slake sweep SCENE --vary KEY VALUE... [OPTIONS]",
        description="Bakes a scene with every combination of some values. A rerun skips what is done.",
        epilog="For example: slake sweep torn-flag.toml --vary cloth.material silk denim --vary air.gusts 0 0.3",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("scene", metavar="SCENE", type=Path, help="the scene file")
    add(
        "--vary",
        metavar=("KEY", "VALUE"),
        nargs="+",
        action="append",
        required=True,
        help="a key and the values to try, each as for --set; may be repeated",
    )
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="overrides a key in every job; may be repeated")
    add("--out", metavar="DIR", type=Path, help="where the sweep goes [default: NAME.sweep, for a scene NAME.toml]")
    add("--format", metavar="LIST", default="usd", help="as for `slake run` [default: usd]")
    add("--preview", action="store_true", help="draws each job's own preview too")
    add("--threads", metavar="N", type=int, default=1, help="for each job [default: 1]")
    place = parser.add_mutually_exclusive_group().add_argument
    place("--workers", metavar="N", type=int, help="how many jobs run at once here [default: enough to fill the cores]")
    place("--dask", metavar="ADDRESS", help="runs the jobs on the cluster of this Dask scheduler")
    return parser


def main(words: list[str]) -> int:
    """Returns the exit status: 0 if every job is done, 1 if not, and 2 for bad input."""
    # `argparse` takes `-5cm` and `-1e-3` for flags, unless they hold a space.
    arguments = _parser().parse_args([f"{word} " if re.match(r"-\.?\d", word) else word for word in words])
    # A batch system's request to stop must end the jobs too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(arguments)
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("error: interrupted\n  help: repeat the command to go on with the jobs that are left", file=sys.stderr)
        return 1


def _run(arguments: argparse.Namespace) -> int:
    grid = {key: [Typed(value.strip()) for value in values] for key, *values in arguments.vary}
    if len(grid) < len(arguments.vary):
        raise InputError("a key has more than one `--vary`; list all its values after one")
    overrides: dict[str, Typed] = {}
    for key, equals, value in (word.partition("=") for word in arguments.set):
        if not equals:
            raise InputError(f"`--set {key}` has no `=`; write it like world.fps=24")
        # As in `slake run`, they take effect in the order given.
        overrides.pop(key, None)
        overrides[key] = Typed(value)
    total, statuses = math.prod(map(len, grid.values())), []

    def show(row: dict[str, Any]) -> None:
        statuses.append(row["status"])
        values = ", ".join(f"{key}={shown(row[key])}" for key in grid)
        reason = f": {row['error']}" if row["error"] else ""
        print(f"[{len(statuses)}/{total}] {values} {row['status']}{reason}", file=sys.stderr)

    scene = Scene(arguments.scene, overrides)
    with _cluster(arguments.dask) as executor:
        done = sweep(
            scene,
            grid,
            arguments.out or f"{arguments.scene.stem}.sweep",
            executor=executor,
            workers=arguments.workers,
            threads=arguments.threads,
            formats=arguments.format,
            preview=arguments.preview,
            progress=show,
        )
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("done", "skipped", "failed"))
    print(f"{counts}.\nWrote:\n  {done.table}\n  {done.sheet}")
    return int("failed" in statuses)


@contextlib.contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("`--dask` needs Dask: pip install distributed") from None
    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield client.get_executor(pure=False)
