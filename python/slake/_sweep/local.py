"""The default executor: a new process for each job.

`ProcessPoolExecutor` would lose every job when one process is killed, as by a lack of memory. It would also import the
caller's script again in each.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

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
        with tempfile.TemporaryDirectory(prefix="slake-") as scratch, self._start(scratch) as process:
            answer, complaint = process.communicate(pickle.dumps(call))
        with self._lock:
            self._running.discard(process)
        if status := process.returncode:
            ending = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
            raise RunError(f"the job's process {ending}\n{complaint.decode(errors='replace')[-1000:]}".strip())
        outcome = pickle.loads(answer)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _start(self, scratch: str) -> subprocess.Popen[bytes]:
        # A host such as Blender finds the package by a path of its own.
        environment = {**os.environ, "TMPDIR": scratch, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        command, pipe = [sys.executable, "-c", f"import {__name__} as local; local.serve()"], subprocess.PIPE
        with self._lock:
            if self._is_cancelled:
                raise CancelledError
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
            self._running.add(process)
        return process


def serve() -> None:
    """Makes the call on standard input, and answers on standard output."""
    function, args, kwargs = pickle.load(sys.stdin.buffer)
    try:
        outcome = function(*args, **kwargs)
    except Exception as error:  # noqa: BLE001 - the caller raises it again.
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)
