"""Give each job a process of its own, without importing the libraries again for each.

A server is forked from Snakemake before that starts its threads, and so has all that planning
imported. It forks again for each job. A job is a process group, so that whatever it started ends
with it. The server has a group of its own too, so that it outlives a kill of the run's, and can end
the jobs.
"""

import gc
import os
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from gaussrisk.pipeline.launch import ONE_THREAD

_SHARED = {"gaussrisk", "numpy", "scipy", "pandas", "sklearn", "matplotlib", "PIL", "fontTools"}
"""What the server imports for later jobs. Each job imports a user's code itself, and watches it."""


class Workers:
    """Calls `work` in a new process each time, from any thread."""

    def __init__(self, work: Callable[..., Any]) -> None:
        self._lock = threading.Lock()
        self._imported: dict[str, list[str]] = defaultdict(list)
        self._requests, requests = Pipe()
        if not (server := _fork()):
            with _then_exit():
                self._requests.close()
                _serve(requests, work)
        self._server = server
        requests.close()

    def call(self, *arguments: Any, stage: str = "", modules: Iterable[str] = ()) -> Any:
        """Return what `work` returns, or None if its process was killed.

        The server first imports `modules`, and those that earlier calls of this `stage` imported.
        """
        answer, their_end = Pipe()
        with answer, suppress(EOFError, OSError):
            with their_end, self._lock:
                self._requests.send((arguments, [*modules, *self._imported.pop(stage, ())]))
                send_handle(self._requests, their_end.fileno(), self._server)
            result, imported = answer.recv()
            with self._lock:
                self._imported[stage] += imported
            return result
        return None

    def stop(self) -> None:
        """End the server, and any job still running."""
        if not self._requests.closed:
            os.kill(self._server, signal.SIGTERM)

    def close(self) -> None:
        self.stop()
        self._requests.close()
        os.waitpid(self._server, 0)


def _serve(requests: Connection, work: Callable[..., Any]) -> None:
    os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    os.environ.update(ONE_THREAD)
    threadpool_limits(1)
    children: set[int] = set()

    def reap(*_: Any, running_too: bool = False) -> None:
        for child in list(children):
            with suppress(OSError):  # already reaped, or nothing is left of its group
                if running_too or os.waitpid(child, os.WNOHANG)[0]:
                    children.discard(child)
                    os.killpg(child, signal.SIGKILL)
                    os.waitpid(child, 0)

    signal.signal(signal.SIGCHLD, reap)
    try:
        while True:
            arguments, modules = requests.recv()
            with Connection(recv_handle(requests)) as answer:
                for name in modules:
                    if name.partition(".")[0] in _SHARED:
                        with suppress(Exception):  # the job meets the same error, and reports it
                            import_module(name)
                if not (child := _fork()):
                    with _then_exit():
                        _work(requests, answer, lambda: work(*arguments))  # noqa: B023
                children.add(child)
                with suppress(OSError):  # the job does so too, since either may come first
                    os.setpgid(child, child)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        reap(running_too=True)


def _work(requests: Connection, answer: Connection, work: Callable[[], Any]) -> None:
    requests.close()
    os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    np.random.seed()  # noqa: NPY002  # or an outside classifier would draw the same in every job
    before = set(sys.modules)
    result = work()
    _flush()
    answer.send((result, [name for name in list(sys.modules) if name not in before]))


def _fork() -> int:
    _flush()
    gc.freeze()  # or the child's collector would touch, and so copy, every page
    return os.fork()


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


@contextmanager
def _then_exit() -> Iterator[None]:
    """Keep a forked process from ever returning into Snakemake."""
    try:
        yield
    finally:
        os._exit(0)
