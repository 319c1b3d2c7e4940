"""What checkpoints cost, and how time and memory grow with the inputs."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from long_jobs import one_large_file, short_clip
from rows import Bench, Row
from timing import expect, output_of

Json = dict[str, Any]
BUDGET_MIB = 512


def result_of(bench: Bench, config: str, path: Path, *flags: str) -> Json:
    out = ["--out", str(bench.scratch / "out"), "--overwrite", "--json"]
    return dict(
        json.loads(output_of([bench.programs / "headrace", "run", config, path, *out, *flags]))
    )


def checkpoint_cost(bench: Bench) -> Iterator[Row]:
    for config, path in (
        ("corpus_report", one_large_file(bench, "jsonl")),
        ("video_pca", short_clip(bench)),
    ):
        short = result_of(bench, config, path)["run"]
        expect("checkpoints of a short run", short["checkpoints"]["count"], 0)
        repeat = f"source.repeat={int(150 / short['streaming_seconds'])}"
        run = result_of(bench, config, path, "--set", repeat)["run"]
        count, seconds = run["checkpoints"]["count"], run["checkpoints"]["seconds"]
        share = seconds / count / 60
        yield Row(
            f"`{config}`, {run['seconds']:.0f} s: a checkpoint's pause, of its 60 s",
            f"{share:.2%}",
            target="< 2%",
            met=share < 0.02,
        )


def growth_rows(what: str, tenth: Json, whole: Json) -> Iterator[Row]:
    ratio = whole["seconds"] / tenth["seconds"] / 10
    yield Row(
        f"`word_count`, {what}",
        f"{whole['seconds']:.1f} s",
        f"a tenth of it: {tenth['seconds']:.2f} s",
        f"{ratio:.2f}",
        "≤ 1.25",
        ratio <= 1.25,
    )
    peak = whole["peak_memory"] / 2**20
    yield Row(
        "Its peak resident memory",
        f"{peak:.0f} MiB",
        target=f"≤ {BUDGET_MIB} MiB",
        met=peak <= BUDGET_MIB,
    )


def growth(bench: Bench) -> Iterator[Row]:
    def count(path: Path, size: int) -> Json:
        result = result_of(
            bench, "word_count", path, "--memory", f"{BUDGET_MIB}MiB", "--device", "cpu"
        )
        expect("bytes", result["results"]["counts"]["bytes"], size)
        return dict(result["run"])

    runs = []
    folder, line = bench.scratch / "many", b"The race leads water to the wheel.\n"
    for thousand in range(1000):
        (folder / str(thousand)).mkdir(parents=True)
        for number in range(1000):
            (folder / str(thousand) / f"{number}.txt").write_bytes(line)
        if thousand + 1 in (100, 1000):
            os.sync()
            size = (thousand + 1) * 1000 * len(line)
            count(folder, size)  # The first files may have left the page cache by now.
            runs.append(count(folder, size))
    yield from growth_rows("a million files", *runs)

    runs = []
    sparse = bench.scratch / "sparse.txt"
    for size in (10**10, 10**11):
        with sparse.open("wb") as file:
            file.truncate(size)
        runs.append(count(sparse, size))
    yield from growth_rows("a sparse file of 100 GB", *runs)
