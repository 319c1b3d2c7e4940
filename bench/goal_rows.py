"""The three jobs that stand for the rest, on a GPU host."""

from collections.abc import Iterator

from corpus_rows import by_counter, speed_up, top_by_duckdb
from rows import CORES, Bench, Row, frames_row, rate_row
from text_rows import check_results
from timing import expect, race
from video_rows import as_h264, batch_of, counts_in, decoding_rate, gray_by_ffmpeg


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
    once = bench.run("word_count", corpus.path, "--device", "cuda")
    bus = bench.pinned_rate()
    short, long = race(once, [*once, "--set", "source.repeat=5"], rounds=5)
    check_results(short, corpus)
    expect(
        "five times the words",
        long.results[0]["results"]["counts"]["words"],
        5 * corpus.counts["words"],
    )
    rate = 4 * corpus.counts["bytes"] / 1e9 / (long.streaming - short.streaming)
    yield rate_row("`word_count --device cuda`, steady rate", rate, "pinned copy", bus, 0.85)
    yield Row("The same, 40 GB, whole process", f"{long.median:.2f} s")


def video(bench: Bench) -> Iterator[Row]:
    part, clip = as_h264(bench, 1080, 10), as_h264(bench, 1080, 20)
    once = gray_by_ffmpeg(bench, part)
    stages = (
        "histogram: {type: histogram}, cuts: {type: scene_cuts}, "
        "small: {type: resize, width: 160, height: 90}, pca: {type: ipca}"
    )
    commands = [bench.pipeline("video", stages, batch_of(clip, files)) for files in (60, 180)]
    short, long = race(*commands, rounds=1, warms_up=False)
    expect("the gray", counts_in(long.results[0]), [count * 360 for count in once])
    each = long.results[0]["inputs"][0]["frames"]
    expect("the samples", long.results[0]["results"]["pca"]["n_samples_seen"], 180 * each)

    streams = [(on_nvdec, on_cpu) for on_nvdec in (14, 21) for on_cpu in (CORES - 2, CORES)]
    peer = "decoding alone", decoding_rate(bench, part, streams)
    rate = 120 * each / (long.streaming - short.streaming)
    job = "`histogram`, `scene_cuts` and `ipca` of 1080p H.264, steady rate"
    yield frames_row(job, rate, *peer, 0.95)
    job = "The same, 180 files of 20 s"
    yield frames_row(f"{job}, start-up aside", 180 * each / long.streaming, *peer, None)
    yield frames_row(f"{job}, whole process", 180 * each / long.median, *peer, None)
