"""`--device auto` beside the better of `cpu` and `cuda`, by the time of the whole process."""

import math
import shlex
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from rows import Bench, Row
from timing import Command, Runs, expect, output_of, race
from video_rows import FFMPEG, as_h264

VIDEO_CONFIGS = ("video_histogram", "video_pca")


def run(bench: Bench, config: str, path: Path, times: int, device: str) -> Command:
    return bench.run(config, path, "--device", device, "--set", f"source.repeat={times}")


def expect_alike(found: dict[str, Any], wanted: dict[str, Any]) -> None:
    if "pca" not in wanted:
        expect("the results", found, wanted)
        return
    expect("the samples", found["pca"]["n_samples_seen"], wanted["pca"]["n_samples_seen"])
    own, other = (results["pca"]["explained_variance"] for results in (found, wanted))
    expect("the variances", math.dist(own, other) <= 1e-4 * math.hypot(*other), True)


def ends_within(command: Command, seconds: float) -> bool:
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return False
    return True


def compare(job: str, on: Callable[[str], Command], rounds: int) -> tuple[Row, Runs, Runs]:
    """Also returns the runs of `auto` and of `cuda`. The CPU is stopped once it has lost."""
    cuda, auto = race(on("cuda"), on("auto"), rounds=rounds, warms_up=False)
    peers = {"cuda": cuda}
    if ends_within(on("cpu"), 1.1 * cuda.median):
        peers["cpu"], auto = race(on("cpu"), on("auto"), rounds=rounds, warms_up=False)
    for runs in (auto, *peers.values()):
        for result in runs.results:
            expect_alike(result["results"], cuda.results[0]["results"])

    name, best = min(peers.items(), key=lambda peer: peer[1].median)
    most = 1.15 * best.median + 0.05
    where = "CPU" if auto.results[0]["run"]["gpu"] is None else "both"
    figures = f"{auto.median:.2f} s, {where}", f"`{name}`: {best.median:.2f} s"
    ratio = f"{auto.median / best.median:.2f}"
    return Row(job, *figures, ratio, f"≤ {most:.2f} s", auto.median <= most), auto, cuda


def on_text(bench: Bench) -> Iterator[Row]:
    english = bench.text("english")
    small = english.start(bench.scratch, 1_000_000).path
    large = english.repeated(bench.scratch, 1e9).path
    sizes = [("1 MB", small, 1), *((f"{times} GB", large, times) for times in (1, 2, 4, 8, 16, 32))]
    output_of(run(bench, "word_frequency", large, 1, "cuda"))
    for config in ("word_count", "byte_histogram", "word_frequency"):
        for size, path, times in sizes:
            yield compare(f"`{config}`, {size}", partial(run, bench, config, path, times), 3)[0]


def on_video(bench: Bench) -> Iterator[Row]:
    second = bench.scratch / "second.mp4"
    output_of([*FFMPEG, "-i", as_h264(bench, 1080, 10), "-t", "1", "-c", "copy", second])
    lengths = {"1 s": second} | {f"{n} s": as_h264(bench, 1080, n) for n in (10, 60, 180)}
    for config in VIDEO_CONFIGS:
        output_of(run(bench, config, second, 1, "cuda"))
        for length, path in lengths.items():
            yield compare(f"`{config}`, {length}", partial(run, bench, config, path, 1), 3)[0]

    batch = partial(run, bench, "video_histogram", as_h264(bench, 1080, 20), 60)
    row, auto, cuda = compare("`video_histogram`, 60 files of 20 s", batch, 2)
    ratio = auto.median / cuda.median
    yield Row(row.job, row.ours, row.beside, row.ratio, "≤ 0.95", ratio <= 0.95)


def on_an_hour(bench: Bench) -> Iterator[Row]:
    hour = as_h264(bench, 1080, 3600)
    for config in VIDEO_CONFIGS:
        yield compare(f"`{config}`, one hour", partial(run, bench, config, hour, 1), 1)[0]


def on_a_pipe(bench: Bench) -> Iterator[Row]:
    path = bench.text("english").repeated(bench.scratch, 1e9).path

    def piped(device: str) -> Command:
        reader = run(bench, "word_frequency", Path("-"), 1, device)
        line = " | ".join(shlex.join(map(str, part)) for part in (["cat", *[path] * 4], reader))
        return ["sh", "-c", line]

    yield compare("`word_frequency`, 4 GB through a pipe", piped, 1)[0]
