"""Calls a stage's function in other processes, so that each has a GIL of its own."""

import contextlib
import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from typing import Any

from headrace import _native
from headrace._answers import Column
from headrace._calling import Caller, loaded
from headrace._functions import Failure

SECONDS_TO_END = 5

Deliver = Callable[[_native.Call, dict[str, Column] | Failure], None]


class Worker:
    """One process, with the pipe to it."""

    def __init__(self, function: bytes, adds: list[str], *, prints_to_stderr: bool) -> None:
        # The threads of a run, and CUDA, would not survive a fork.
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(theirs, function, adds, prints_to_stderr)
        )
        with theirs:
            self._process.start()

    def ask(self, batch: object) -> Any:  # noqa: ANN401
        with contextlib.suppress(OSError):
            self._pipe.send(batch)
        return self.reply()

    def wait_until_ready(self) -> Failure | None:
        guard = 'if __name__ == "__main__":'
        failure: Failure | None = self.reply(f"; a script must start its run under `{guard}`")
        return failure

    def reply(self, advice_on_an_exit: str = "") -> Any:  # noqa: ANN401
        with contextlib.suppress(EOFError, OSError):
            if self._pipe in wait([self._pipe, self._process.sentinel]):
                return self._pipe.recv()
        self._process.join(SECONDS_TO_END)
        code = self._process.exitcode or 0
        if code >= 0:
            return Failure(
                f"a process ended by itself, with the exit code {code}{advice_on_an_exit}"
            )
        cause = ", as happens when memory runs out" if code == -signal.SIGKILL else ""
        return Failure(f"one of its processes died of {signal.Signals(-code).name}{cause}")

    def ask_to_end(self) -> None:
        with contextlib.suppress(OSError):
            self._pipe.send(None)

    def end(self, seconds: float) -> None:
        self._process.join(seconds)
        self._process.kill()
        self._process.join()


class Processes:
    """Each process has a thread here, which hands it one batch after another."""

    def __init__(self, deliver: Deliver) -> None:
        self._deliver = deliver
        self._workers: list[Worker] = []
        self._threads: list[threading.Thread] = []
        self._calls: queue.SimpleQueue[_native.Call | None] = queue.SimpleQueue()

    def start(
        self, function: object, adds: list[str], count: int, *, prints_to_stderr: bool
    ) -> Failure | None:
        if multiprocessing.current_process().daemon:
            return Failure(
                'a worker, such as that of a DataLoader, cannot start "processes"; leave them out'
            )
        try:
            packed = pickle.dumps(function)
            if b"__main__" in packed and not hasattr(sys.modules["__main__"], "__file__"):
                raise pickle.PicklingError("it was typed at an interactive prompt")
        except Exception as error:
            return Failure(
                f"it cannot be sent to other processes ({error}); define it at the top level of "
                "a module, or give it as FILE:NAME"
            )
        for _ in range(count):
            self._workers.append(Worker(packed, adds, prints_to_stderr=prints_to_stderr))
        for worker in self._workers:
            if failure := worker.wait_until_ready():
                return failure
            self._threads.append(threading.Thread(target=self._feed, args=(worker,), daemon=True))
            self._threads[-1].start()
        return None

    def post(self, call: _native.Call) -> None:
        self._calls.put(call)

    def close(self, *, are_idle: bool) -> None:
        """Idle processes may end in their own way, so that what they have written is saved."""
        for worker in self._workers if are_idle else ():
            worker.ask_to_end()
        for worker in self._workers:
            self._calls.put(None)
            worker.end(SECONDS_TO_END if are_idle else 0)
        for thread in self._threads:
            thread.join()

    def _feed(self, worker: Worker) -> None:
        while call := self._calls.get():
            try:
                if batch := call.take():
                    self._deliver(call, worker.ask(batch))
            except Exception as error:  # The run would otherwise wait for this batch for ever.
                self._deliver(call, Failure.of(error))


def _serve(pipe: Connection, function: bytes, adds: list[str], prints_to_stderr: bool) -> None:
    # These reach the whole group of processes. The run saves its state, and then ends this one.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    if prints_to_stderr:
        os.dup2(sys.stderr.fileno(), 1)
    caller = loaded(lambda: pickle.loads(function), adds)
    with contextlib.suppress(EOFError, ConnectionError):
        pipe.send(None if isinstance(caller, Caller) else caller)
        while isinstance(caller, Caller) and (batch := pipe.recv()):
            pipe.send(caller(*batch))


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
