"""Shipped configs with their default settings, beside what bounds them."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from dedup_rows import PAGE_WORDS, corpus, some_of
from recipe_rows import HAS_GPU, speed_row
from rows import CORES, Bench, Row, frames_row
from timing import Command, Runs, expect, race
from video_rows import as_h264, batch_of


def for_each_file(folder: Path, script: str) -> Command:
    """The script runs on every core at once, and gets a file as $1."""
    each = shlex.join(["xargs", "-n1", f"-P{CORES}", "sh", "-c", script, "sh"])
    return ["sh", "-c", f"find {shlex.quote(str(folder))} -type f | {each}"]


def compressed_corpus(bench: Bench) -> Iterator[Row]:
    """Compressing is slow, so the jobs that write get a part of a large corpus."""
    documents, one_in = (320_000 * CORES, 4) if HAS_GPU else (160_000 * CORES, 1)
    folder, gigabytes = corpus(bench, "jsonl", documents, PAGE_WORDS, files=8 * CORES, packs=True)
    unpacked, read, reported = race(
        for_each_file(folder, 'zstd -dc "$1" >/dev/null'),
        bench.pipeline("dataset", "all: {type: filter, min_chars: 0}", folder),
        bench.run("corpus_report", folder),
        rounds=2,
        warms_up=False,
    )
    some, out = some_of(folder, one_in), bench.scratch / "out"
    copy = f'zstd -dc "$1" | zstd -3 -qf -o {shlex.quote(str(out))}/"${{1##*/}}"'
    copied, cleaned = race(
        for_each_file(some, copy),
        bench.run("clean_corpus", some, "--out", out),
        rounds=2,
        warms_up=False,
        emptied=out,
    )
    expect("the documents read", read.results[0]["results"]["all"]["kept"], documents)
    expect("those described", reported.results[0]["results"]["documents"]["documents"], documents)
    expect("those written", cleaned.results[0]["results"]["kept"]["documents"], documents // one_in)

    def row(job: str, ours: Runs, peer_name: str, peer: Runs, least: float, size: float) -> Row:
        job = job.format(f"{size:.1f} GB")
        return speed_row(
            job, 1000 * size / ours.median, peer_name, 1000 * size / peer.median, least
        )

    yield row("Reading {} as `.jsonl.zst`", read, "`zstd -d`", unpacked, 0.85, gigabytes)
    yield row("`corpus_report` of it", reported, "only reading it", read, 0.9, gigabytes)
    peer = "`zstd -d` into `zstd -3`"
    yield row("`clean_corpus` of {}", cleaned, peer, copied, 0.85, gigabytes / one_in)


def extracted_frames(bench: Bench) -> Iterator[Row]:
    files = 2 * CORES
    folder = batch_of(as_h264(bench, 1080, 20), files)
    counted, extracted = race(
        bench.run("video_histogram", folder),
        bench.run("extract_frames", folder, "--out", bench.scratch / "out"),
        rounds=2,
        warms_up=False,
        emptied=bench.scratch / "out",
    )
    each = counted.results[0]["inputs"][0]["frames"]
    written = extracted.results[0]["results"]["frames"]["frames"]
    expect("the pictures", written, files * -(-each // 25))
    yield frames_row(
        f"`extract_frames`, {files} files of 20 s of 1080p H.264",
        files * each / extracted.median,
        "`video_histogram`",
        files * each / counted.median,
        0.85,
    )
