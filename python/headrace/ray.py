"""Running a job's shards as Ray tasks, over a file system that all the nodes share."""

import contextlib
import os
import shutil
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

try:
    import ray
except ModuleNotFoundError as error:
    error.add_note("headrace.ray needs Ray; install headrace[ray]")
    raise

from headrace import _cluster_plan as plan
from headrace import _run
from headrace._result import Result
from headrace._run import Call, Config, PathLike, Paths
from headrace.errors import Error, FolderInUse, RunError, UsageError

__all__ = ["run"]

# No stage has a dot in its name.
SHARDS_FOLDER = "unfinished.shards"
# NFS frees the lock of a dead node once its lease has run out, which takes 90 s by default.
SECONDS_TO_WAIT_FOR_A_LOCK = 300
SECONDS_TO_WAIT_FOR_A_STOP = 10


def run(
    config: Config,
    inputs: Paths | None = None,
    *,
    out: PathLike | None = None,
    address: str | None = None,
    shards: int | None = None,
    num_cpus: int | None = None,
    num_gpus: int | None = None,
    max_retries: int = 3,
    overrides: Mapping[str, object] | None = None,
    plugins: Paths = (),
    **run_options: object,
) -> Result:
    """As `headrace.run`, on many machines. The same call goes on with a job that was cut off.

    Args:
        out: A folder that every node sees at this path. By default, the config's.
        address: Of a Ray cluster. By default the one that this process has joined, or the one in
            `RAY_ADDRESS`, or else a new local one that ends with the call.
        shards: By default, twice as many as the cluster can run at once.
        num_cpus: For each task. By default, all of the smallest node's, or one GPU's share.
        num_gpus: For each task. By default 1 if the device is "cuda", and otherwise 0.
        max_retries: How often Ray starts a task again after its process or its node has died.
    """
    for name, value, least in (
        ("shards", shards, 1),
        ("num_cpus", num_cpus, 1),
        ("num_gpus", num_gpus, 0),
        ("max_retries", max_retries, -1),
    ):
        plan.require_count(name, value, least)
    call = Call.of(config, inputs, overrides, plugins)
    pipeline = call.load({**run_options, "out": out})
    _run.warn_of_config(pipeline)
    options = pipeline.config()["run"]
    if "out" not in options:
        raise UsageError("a run on Ray needs out=, a folder that every node sees")
    if "shard" in options or "trace" in options:
        raise UsageError("a run on Ray can take neither `shard` nor `trace`")
    gpus = int(options["device"] == "cuda") if num_gpus is None else num_gpus
    if gpus == 0 and options["device"] == "cuda":
        raise UsageError('the device is "cuda", so num_gpus= must be at least 1')
    out = out or options["out"]

    with _cluster(address) as can_grow:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        cpus = num_cpus or options.get("threads")
        needs = plan.needs_on(nodes, cpus, gpus, options.get("memory"))
        if needs.slots == 0 and not (can_grow and cpus and shards):
            raise UsageError(
                f"no node has {needs.cpus} CPUs, {gpus} GPUs and the memory for a task; ask for "
                "less or, for a cluster that will grow, give both num_cpus= and shards="
            )
        own = {"threads": options.get("threads", needs.cpus), "memory": needs.memory}
        device = options["device"] if gpus else "cpu"
        job = _Job(
            call,
            for_shards={**run_options, **own, "resume": True, "device": device},
            for_merges={**own, "temp": options.get("temp")},
            working_folder=Path.cwd(),
            folder=Path(out).expanduser().absolute() / SHARDS_FOLDER,
        )
        count = _settle_count(job.folder, shards, plan.SHARDS_FOR_EACH_SLOT * needs.slots)
        parts = _run_tasks(job, count, needs, max_retries)

    last = {key: options.get(key) for key in ("memory", "temp", "overwrite")}
    done, notes = job.merge(parts, {**last, "out": out})
    result = _run.finish(done, _notes_of(parts, notes))
    shutil.rmtree(job.folder)
    return result


@dataclass(frozen=True)
class _Part:
    """A finished shard."""

    folder: Path
    notes: list[str]


def _notes_of(parts: "list[_Part]", own: list[str]) -> list[str]:
    return list(dict.fromkeys([note for part in parts for note in part.notes] + own))


@dataclass(frozen=True)
class _Job:
    call: Call
    for_shards: dict[str, object]
    for_merges: dict[str, object]
    working_folder: Path
    folder: Path

    def merge(self, parts: list[_Part], options: Mapping[str, object]) -> tuple[Any, list[str]]:
        changes = _run.as_changes({}, options)
        return _run.watched_merge([part.folder for part in parts], changes, self.call.plugins)

    def as_a_task(
        self, index: int, count: int, work: Callable[[dict[str, object]], list[str]]
    ) -> _Part:
        """Gives `work` the options that make it that shard. It returns its notes."""
        if not self.folder.is_dir():
            raise UsageError(
                f"the node {socket.gethostname()} does not see {self.folder}; `out` and the "
                "inputs must be on a file system that every node has at the same path"
            )
        folder = self.folder / f"{index}-of-{count}"
        # Results spell the paths as the caller does. Absolute ones need no working folder.
        here = self.working_folder if self.working_folder.is_dir() else self.folder
        deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_A_LOCK
        with contextlib.chdir(here):
            while True:
                try:
                    return _Part(folder, work({"shard": f"{index}/{count}", "out": folder}))
                except FolderInUse:  # By the attempt before this one, which has yet to die.
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(1)


def _shard(job: _Job, index: int, count: int) -> _Part:
    return job.as_a_task(
        index, count, lambda own: _run.watched(job.call.load(job.for_shards | own).run)[1]
    )


def _join(job: _Job, index: int, count: int, *parts: _Part) -> _Part:
    def work(own: dict[str, object]) -> list[str]:
        _, notes = job.merge(list(parts), {**job.for_merges, **own, "overwrite": True})
        return _notes_of(list(parts), notes)

    return job.as_a_task(index, count, work)


def _run_tasks(job: _Job, count: int, needs: plan.Needs, max_retries: int) -> list[_Part]:
    """Returns the few parts that are left for the last merge."""
    wants = {"num_cpus": needs.cpus, "memory": needs.memory, "max_retries": max_retries}
    shard = ray.remote(num_gpus=needs.gpus, **wants)(_shard)
    join = ray.remote(**wants)(_join)
    shared = ray.put(job)
    level = [shard.remote(shared, index, count) for index in range(count)]
    unfinished = list(level)
    for fewer in plan.levels_above(count):
        each = len(level) // fewer
        level = [
            join.remote(shared, i, fewer, *level[i * each : (i + 1) * each]) for i in range(fewer)
        ]
        unfinished += level
    try:
        while unfinished:
            ended, unfinished = ray.wait(unfinished)
            ray.get(ended)
        return list(ray.get(level))
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None)
        if isinstance(cause, Error):
            raise cause from None
        raise RunError(
            f"a task failed; the same call goes on from its checkpoint\n{error}"
        ) from error
    finally:
        for task in unfinished:
            ray.cancel(task)  # As Ctrl-C does, so that a shard saves its state.
        if unfinished:
            ray.wait(unfinished, num_returns=len(unfinished), timeout=SECONDS_TO_WAIT_FOR_A_STOP)


def _settle_count(folder: Path, wanted: int | None, usual: int) -> int:
    """A job that is taken up again keeps its shards, even if the cluster has changed."""
    record = folder / "count"
    try:
        count = wanted or (int(record.read_text()) if record.exists() else usual)
        folder.mkdir(parents=True, exist_ok=True)
        record.with_suffix(".new").write_text(f"{count}\n")
        record.with_suffix(".new").replace(record)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot use the folder {folder}: {error}") from error
    return count


@contextlib.contextmanager
def _cluster(address: str | None) -> Iterator[bool]:
    """Yields whether it is a cluster that may get more nodes."""
    if ray.is_initialized():
        if address is not None:
            raise UsageError("this process has already joined a Ray cluster; leave out address=")
        yield True
        return
    address = address or os.environ.get("RAY_ADDRESS")
    if address and address != "local":
        ray.init(address)
    else:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1")
    try:
        yield bool(address and address != "local")
    finally:
        ray.shutdown()
