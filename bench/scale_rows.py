"""How runs scale: with threads, with the size of their inputs, and with their length."""

import json
import os
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from corpus_rows import distinct_words
from long_jobs import one_large_file, short_clip
from rows import CORES, Bench, Row
from timing import expect, output_of, race, with_peak
from video_rows import as_h264, batch_of

Json = dict[str, Any]
BUDGET_MIB = 512


def result_of(bench: Bench, config: str, path: Path, *flags: str) -> Json:
    command = bench.run(config, path, "--out", bench.scratch / "out", "--overwrite", *flags)
    return dict(json.loads(output_of(command)))


def threads(bench: Bench) -> Iterator[Row]:
    large, small = (bench.text("english").repeated(bench.scratch, n).path for n in (4e9, 1e9))
    counts = [n for n in (1, 2, 4, 8, 16) if n <= CORES]
    for config, size, path in (
        ("word_count", "4 GB", large),
        ("byte_histogram", "4 GB", large),
        ("word_frequency", "1 GB", small),
        ("video_histogram", "20 s of 1080p", as_h264(bench, 1080, 20)),
    ):
        commands = [bench.run(config, path, "--device", "cpu", "--threads", str(n)) for n in counts]
        all_runs = race(*commands, rounds=2)
        for runs in all_runs:
            expect(config, runs.results[0]["results"], all_runs[0].results[0]["results"])
        yield Row(
            f"`{config}`, {size}, on {', '.join(map(str, counts))} threads",
            ", ".join(f"{runs.median:.2f}" for runs in all_runs) + " s",
            ratio=f"{all_runs[0].median / all_runs[-1].median:.1f}",
        )


def tenfold(bench: Bench) -> Iterator[Row]:
    """The larger input is the smaller one ten times, but for the words that all differ."""
    english = bench.text("english").repeated(bench.scratch, 4e8).path
    rare = [distinct_words(bench.scratch / f"{n}.txt", n * 10**6) for n in (5, 50)]
    records, clip = one_large_file(bench, "jsonl"), as_h264(bench, 720, 20)
    for config, what, paths in (
        ("word_count", "4 GB", [english, batch := batch_of(english, 10)]),
        ("word_frequency", "4 GB", [english, batch]),
        ("word_frequency", "50 million distinct words", rare),
        ("corpus_report", "10 JSON Lines files", [records, batch_of(records, 10)]),
        ("video_histogram", "200 s of 720p", [clip, batch := batch_of(clip, 10)]),
        ("video_pca", "200 s of 720p", [clip, batch]),
    ):
        commands = [bench.run(config, path, "--device", "cpu") for path in paths]
        tenth, whole = race(*commands, rounds=3)
        few, many = (runs.results[0]["run"] for runs in (tenth, whole))
        expect(f"the bytes of {config}", many["bytes"], 10 * few["bytes"])
        yield Row(
            f"`{config}`, {what}",
            f"{whole.median:.2f} s, {many['peak_memory'] >> 20} MiB",
            f"a tenth: {tenth.median:.2f} s, {few['peak_memory'] >> 20} MiB",
            f"{whole.median / tenth.median:.1f}",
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


def seconds_and_peak(bench: Bench, path: Path, size: int) -> tuple[float, float]:
    flags = ["--overwrite", "--memory", f"{BUDGET_MIB}MiB", "--device", "cpu"]
    runs, peak = with_peak(bench.run("word_count", path, "--out", bench.scratch / "out", *flags))
    expect("bytes", runs.results[0]["results"]["counts"]["bytes"], size)
    return runs.median, peak


def growth_rows(bench: Bench, what: str, size: int, make: Callable[[int], Path]) -> Iterator[Row]:
    """`make` gives an input of so many bytes, before each run."""
    medians = []
    for part in (size // 10, size):
        _warm_up, *runs = (seconds_and_peak(bench, make(part), part) for _ in range(4))
        medians.append(statistics.median(seconds for seconds, _ in runs))
    tenth, whole = medians
    ratio, peak = whole / tenth / 10, max(peak for _, peak in runs)
    yield Row(
        f"`word_count --out`, {what}",
        f"{whole:.1f} s",
        f"a tenth of it: {tenth:.2f} s",
        f"{ratio:.2f}",
        "≤ 1.25",
        ratio <= 1.25,
    )
    yield Row(
        "Its peak resident memory",
        f"{peak:.0f} MiB",
        target=f"≤ {BUDGET_MIB} MiB",
        met=peak <= BUDGET_MIB,
    )


def growth(bench: Bench) -> Iterator[Row]:
    folder, line = bench.scratch / "many", b"The race leads water to the wheel.\n"

    def small_files(size: int) -> Path:
        for thousand in range(len(list(folder.glob("*"))), size // len(line) // 1000):
            (folder / str(thousand)).mkdir(parents=True)
            for number in range(1000):
                (folder / str(thousand) / f"{number}.txt").write_bytes(line)
        os.sync()
        return folder

    def sparse_file(size: int) -> Path:
        """It is made anew, since the page cache could hold only the smaller one."""
        with (path := bench.scratch / "sparse.txt").open("wb") as file:
            file.truncate(size)
        return path

    yield from growth_rows(bench, "a million files", 10**6 * len(line), small_files)
    yield from growth_rows(bench, "a sparse file of 100 GB", 10**11, sparse_file)
