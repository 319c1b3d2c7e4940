"""The speed and the memory of ipca."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.decomposition import IncrementalPCA

from pca_accuracy import Array, gray_frames, save_y4m
from rows import CORES, DEVICES, Bench, Row, frames_row
from timing import Command, Runs, expect, race, with_peak
from video_rows import as_h264, batch_of

# Frames a second of CCIPCA in one thread block of an H100, with a thread for each row of pixels.
ONE_BLOCK_CCIPCA = 46


def some_frames(bench: Bench) -> Array:
    return gray_frames(bench.clip, 640, 360, bench.scratch)[:640]


def ipca(bench: Bench, path: Path, device: str, method: str) -> Command:
    stages = f"pca: {{type: ipca, components: 16, method: {method}}}"
    return bench.pipeline("video", stages, path, "--device", device)


def samples_in(runs: Runs, wanted: int) -> int:
    for result in runs.results:
        expect("the samples seen", result["results"]["pca"]["n_samples_seen"], wanted)
    return wanted


def beside_scikit_learn(bench: Bench) -> Iterator[Row]:
    frames = some_frames(bench)
    rows = frames.reshape(len(frames), -1)[:256].astype(np.float32)
    start = time.perf_counter()
    IncrementalPCA(16, batch_size=64, copy=False).fit(rows)
    peer = len(rows) / (time.perf_counter() - start)
    path = save_y4m(bench.scratch / "in.y4m", frames, copies=8)
    for method, least in (("block", 20), ("ccipca", None)):
        (runs,) = race(ipca(bench, path, "cpu", method), rounds=3)
        rate = samples_in(runs, 8 * len(frames)) / runs.median
        yield frames_row(f"`{method} --device cpu`, 640x360", rate, "scikit-learn", peer, least)


def seconds_on_gpu(work: Callable[[], object]) -> float:
    import torch

    times = []
    for _ in range(21):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def on_the_gpu(bench: Bench) -> Iterator[Row]:
    import torch

    frames = some_frames(bench)
    copies = 40_000 // len(frames)
    path = save_y4m(bench.scratch / "in.y4m", frames, copies, limited=True)
    paths = (path, batch_of(path, 5))
    bus = bench.pinned_rate() * 1e9 / frames[0].size
    # gesvda fails on a batch of real frames, since centring leaves it singular.
    tall = torch.randn(64, frames[0].size, device="cuda").T
    svd = 64 / seconds_on_gpu(lambda: torch.linalg.svd(tall, full_matrices=False, driver="gesvda"))
    peers: dict[str, list[tuple[str, float, float]]] = {
        "block": [("pinned copy", bus, 0.5), ("`gesvda` alone", svd, 1.5)],
        "ccipca": [("one block", ONE_BLOCK_CCIPCA, 1000)],
    }
    for method, targets in peers.items():
        short, long = race(*(ipca(bench, each, "cuda", method) for each in paths), rounds=3)
        count = samples_in(long, 5 * samples_in(short, copies * len(frames)))
        rate = 0.8 * count / (long.streaming - short.streaming)
        job = f"`{method} --device cuda`, 640x360 Y4M"
        yield from (frames_row(f"{job}, steady rate", rate, *target) for target in targets)
        yield Row(f"{job}, whole process, {count:,} frames", f"{long.median:.2f} s")


def behind_nvdec(bench: Bench) -> Iterator[Row]:
    batch = batch_of(as_h264(bench, 1080, 20), 60)
    histogram = "histogram: {type: histogram}"
    more = f"{histogram}, small: {{type: resize, width: 160, height: 90}}, pca: {{type: ipca}}"
    commands = [bench.pipeline("video", s, batch, "--device", "cuda") for s in (histogram, more)]
    alone, both = race(*commands, rounds=2)
    expect("the histogram", *(runs.results[0]["results"]["histogram"] for runs in (alone, both)))
    count = samples_in(both, sum(entry["frames"] for entry in alone.results[0]["inputs"]))
    job = "`histogram`, `resize` and `ipca` on NVDEC, 60 files of 1080p, start-up aside"
    rates = [count / runs.streaming for runs in (both, alone)]
    yield frames_row(job, rates[0], "`histogram` alone", rates[1], 0.85)


def memory(bench: Bench) -> Iterator[Row]:
    """n is enough for a piece on every worker, so the run has reached its steady state."""
    frames = some_frames(bench)
    copies = max(4_000, 1_000 * CORES) // len(frames)
    once = save_y4m(bench.scratch / "in.y4m", frames, copies)
    paths = (once, batch_of(once, 10))
    for device in DEVICES:
        for method in ("block", "ccipca"):
            commands = [ipca(bench, path, device, method) for path in paths]
            few, many = (with_peak(command)[1] for command in commands)
            job = (
                f"`{method} --device {device}`, {10 * copies * len(frames):,} frames: peak resident"
            )
            figures = (f"{many:.0f} MiB", f"a tenth of them: {few:.0f} MiB", f"{many / few:.2f}")
            yield Row(job, *figures, "≤ 1.1", many <= 1.1 * few)
