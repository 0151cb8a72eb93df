"""The default executor: a new process for each job.

`ProcessPoolExecutor` would lose every job when one process is killed, as by a lack of memory. It would also import the
caller's script again in each.
"""

import _thread
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any, ParamSpec, TypeVar

from .._errors import RunError

P = ParamSpec("P")
T = TypeVar("T")


class LocalProcesses(Executor):
    """Runs up to `workers` calls at once."""

    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers)
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_cancelled = False

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._threads.submit(self._call, (fn, args, kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """With `cancel_futures`, running calls are ended too."""
        if cancel_futures:
            with self._lock:
                self._is_cancelled = True
                for process in self._running:
                    process.kill()
        self._threads.shutdown(wait, cancel_futures=cancel_futures)

    def _call(self, call: object) -> Any:
        # The folder is ours to remove, because a process that is killed cannot.
        with tempfile.TemporaryDirectory(prefix="slake-") as name:
            scratch = Path(name)
            (scratch / "call").write_bytes(pickle.dumps(call))
            with (scratch / "log").open("wb") as log, self._start(scratch, log) as process:
                status = process.wait()
            with self._lock:
                self._running.discard(process)
            if status:
                ending = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
                complaint = (scratch / "log").read_text(errors="replace")[-1000:]
                raise RunError(f"the job's process {ending}\n{complaint}".strip())
            outcome = pickle.loads((scratch / "answer").read_bytes())
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _start(self, scratch: Path, log: IO[bytes]) -> subprocess.Popen[bytes]:
        # It imports from where we do. With `-c` alone, a file such as `random.py` in the current folder would be run.
        code = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as local; local.serve()"
        command = [sys.executable, "-c", code, *map(os.path.abspath, sys.path)]
        environment = {**os.environ, "TMPDIR": str(scratch)}
        with self._lock:
            if self._is_cancelled:
                raise CancelledError
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=environment)
            self._running.add(process)
        return process


def serve() -> None:
    """Makes the call that is in its temporary folder, and leaves the answer beside it."""
    scratch = Path(os.environ["TMPDIR"])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_caller, daemon=True).start()
    function, args, kwargs = pickle.loads((scratch / "call").read_bytes())
    try:
        outcome = function(*args, **kwargs)
    except Exception as error:  # noqa: BLE001 - the caller raises it again.
        outcome = error
    (scratch / "answer").write_bytes(pickle.dumps(outcome))


def _end_with_caller() -> None:
    """Nothing is written to standard input, but it closes if the caller is killed."""
    os.read(0, 1)
    _thread.interrupt_main(signal.SIGTERM)
