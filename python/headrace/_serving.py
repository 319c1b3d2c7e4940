"""Does the work that a run leaves in its queue for the Python stages."""

import functools
import os
from collections.abc import Callable, Mapping

from headrace import _native
from headrace._answers import Column
from headrace._calling import Caller, loaded
from headrace._functions import Failure
from headrace._processes import Processes

Handler = Callable[[_native.Call], None]


class Server:
    """A function with no processes of its own is called on the thread that calls `serve`."""

    def __init__(
        self,
        work_queue: _native.WorkQueue,
        callables: Mapping[str, object],
        *,
        handlers: Mapping[str, Handler] | None = None,
        on_traceback: Callable[[str], None] | None = None,
    ) -> None:
        """`handlers` take the batches of some stages, which then need no function.

        `on_traceback` is for the command, whose processes must also keep off standard output.
        """
        self.failure: Failure | None = None
        """The first one. No function is called after it."""
        self._work_queue = work_queue
        self._callables = callables
        self._handlers = dict(handlers or {})
        self._on_traceback = on_traceback
        self._pools: list[Processes] = []

    def serve(self, seconds: float) -> None:
        """Does one piece of work, if any comes within so many seconds."""
        work = self._work_queue.next(seconds)
        if isinstance(work, tuple):
            stage, function, processes, adds = work
            failure = self._prepare(stage, os.fsdecode(function), processes, adds or [])
            self._note(failure)
            self._work_queue.has_prepared(
                f'stage "{stage}" cannot load its function: {failure.line}' if failure else ""
            )
        elif work and not self.failure:
            self._handlers[work.stage](work)

    def wake(self) -> None:
        """Makes `serve` return. Any thread may call it."""
        self._work_queue.wake()

    def close(self, *, has_finished: bool) -> None:
        while self._pools:
            self._pools.pop().close(are_idle=has_finished)
        self._handlers.clear()

    def _prepare(self, stage: str, name: str, processes: int, adds: list[str]) -> Failure | None:
        if stage in self._handlers:
            return None
        function = self._callables.get(name, name)
        if processes > 0:
            self._pools.append(pool := Processes(self._deliver))
            self._handlers[stage] = pool.post
            return pool.start(function, adds, processes, prints_to_stderr=bool(self._on_traceback))
        caller = loaded(lambda: function, adds)
        if isinstance(caller, Failure):
            return caller
        self._handlers[stage] = functools.partial(self._call_here, caller)
        return None

    def _call_here(self, caller: Caller, call: _native.Call) -> None:
        if batch := call.take():
            self._deliver(call, caller(*batch))

    def _deliver(self, call: _native.Call, outcome: dict[str, Column] | Failure) -> None:
        if not isinstance(outcome, Failure):
            try:
                return call.answer(outcome)
            except ValueError as error:
                outcome = Failure(f"in what it returned, {error}")
        # Only the first failure reaches the run, so that its message fits the traceback.
        if self._note(outcome):
            call.fail(outcome.line)
        return None

    def _note(self, failure: Failure | None) -> bool:
        if not failure or self.failure:
            return False
        self.failure = failure
        if self._on_traceback and failure.traceback:
            self._on_traceback(failure.traceback)
        return True
