"""The three jobs that stand for the rest, on a GPU host, and how jobs scale."""

import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus_rows import by_counter, speed_up, top_by_duckdb
from rows import CORES, Bench, Row, check_results, rate_row
from timing import Command, expect, output_of, race
from video_rows import FFMPEG, as_h264, counts_in, gray_by_ffmpeg, run, streaming_seconds


def words(bench: Bench) -> Iterator[Row]:
    corpus = bench.text("english").repeated(bench.scratch, 32e9)
    devices = ("auto", "cuda")
    stages = "words: {type: word_frequency}"
    commands = [bench.pipeline("text", stages, corpus.path, "--device", d) for d in devices]
    all_runs = race(*commands, rounds=3)
    (peer,) = race(top_by_duckdb(corpus.path), rounds=1, warms_up=False)
    data = bench.text("english").data
    copies = corpus.counts["bytes"] // len(data)
    # DuckDB leaves out the few lines that are not UTF-8.
    sound = b"\n".join(
        line for line in data.split(b"\n") if line.decode(errors="ignore").encode() == line
    )
    wanted, of_the_peer = (
        [[word.decode(), count * copies] for word, count in by_counter(text, 1)[:20]]
        for text in (data, sound)
    )
    expect("DuckDB's top", peer.results[0], of_the_peer)
    for device, runs in zip(devices, all_runs, strict=True):
        found = runs.results[0]["results"]["words"]
        expect("the total", found["total"], corpus.counts["words"])
        expect("the top", [[row["word"], row["count"]] for row in found["top"]], wanted)
        yield speed_up(f"`word_frequency --device {device}`, 32 GB, whole process", runs, peer, 40)


def file_to_gpu(bench: Bench) -> Iterator[Row]:
    english = bench.text("english")
    corpus = english.repeated(bench.scratch, 8e9)
    once = bench.run("word_count", corpus, "--device", "cuda")
    bus = bench.pinned_rate()
    short, long = race(once, [*once, "--set", "source.repeat=5"], rounds=5)
    check_results(short, corpus)
    expect(
        "five times the words",
        long.results[0]["results"]["counts"]["words"],
        5 * corpus.counts["words"],
    )
    rate = 4 * corpus.counts["bytes"] / 1e9 / (streaming_seconds(long) - streaming_seconds(short))
    yield rate_row("`word_count --device cuda`, steady rate", rate, "pinned copy", bus, 0.85)
    yield Row("The same, 40 GB, whole process", f"{long.median:.2f} s")


def cpu_decoding_rate(clip: Path, frames: int) -> float:
    """A process with one thread on each core."""
    command: Command = [*FFMPEG, "-threads", "1", "-i", clip, "-f", "null", "-"]
    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(output_of, [command] * CORES))
    return CORES * frames / (time.perf_counter() - start)


def video(bench: Bench) -> Iterator[Row]:
    part, clip = as_h264(bench, 1080, 10), as_h264(bench, 1080, 20)
    once = gray_by_ffmpeg(bench, part)
    stages = (
        "histogram: {type: histogram}, cuts: {type: scene_cuts}, "
        "small: {type: resize, width: 160, height: 90}, pca: {type: ipca}"
    )
    commands = []
    for files in (60, 180):
        (batch := bench.scratch / f"batch-{files}").mkdir()
        for number in range(files):
            shutil.copy(clip, batch / f"{number}.mp4")
        commands.append(bench.pipeline("video", stages, batch))
    os.sync()  # Writing back must not run beside the timing.
    short, long = race(*commands, rounds=1, warms_up=False)
    expect("the gray", counts_in(long.results[0]), [count * 360 for count in once])
    each = long.results[0]["inputs"][0]["frames"]
    expect("the samples", long.results[0]["results"]["pca"]["n_samples_seen"], 180 * each)

    program = bench.programs / "headrace_nvdec_ceiling"
    on_nvdec = max(float(output_of([program, part, str(streams)])) for streams in (7, 14, 21))
    on_cpu = cpu_decoding_rate(as_h264(bench, 1080, 60), 3 * each)
    rate = 120 * each / (streaming_seconds(long) - streaming_seconds(short))
    ratio = rate / (on_nvdec + on_cpu)
    yield Row(
        "`histogram`, `scene_cuts` and `ipca` of 1080p H.264, steady rate",
        f"{rate:,.0f} frames/s",
        f"NVDEC alone and `ffmpeg` alone: {on_nvdec:,.0f} + {on_cpu:,.0f} frames/s",
        f"{ratio:.2f}",
        "≥ 0.95",
        ratio >= 0.95,
    )
    yield Row("The same, 180 files of 20 s, whole process", f"{long.median:.1f} s")


def threads(bench: Bench) -> Iterator[Row]:
    english = bench.text("english")
    large, small = (english.repeated(bench.scratch, size) for size in (4e9, 1e9))
    counts = [n for n in (1, 2, 4, 8, 16) if n <= CORES]
    jobs: list[tuple[str, Command]] = [
        ("`word_count`, 4 GB", bench.run("word_count", large)),
        ("`byte_histogram`, 4 GB", bench.run("byte_histogram", large)),
        ("`word_frequency`, 1 GB", bench.run("word_frequency", small)),
    ]
    if bench.clip:
        jobs.append(
            (
                "`video_histogram`, 30 s of 1080p",
                run(bench, "video_histogram", as_h264(bench, 1080, 30)),
            )
        )
    for job, command in jobs:
        all_runs = race(
            *([*command, "--device", "cpu", "--threads", str(n)] for n in counts), rounds=2
        )
        for runs in all_runs:
            expect(job, runs.results[0]["results"], all_runs[0].results[0]["results"])
        yield Row(
            f"{job}, on {', '.join(map(str, counts))} threads",
            ", ".join(f"{runs.median:.2f}" for runs in all_runs) + " s",
            ratio=f"{all_runs[0].median / all_runs[-1].median:.1f}",
        )
