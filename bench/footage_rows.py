"""Measures, shots, duplicates and clips, beside decoding alone and ffmpeg."""

import csv
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from rows import CORES, Bench, Row, frames_row, time_row
from timing import Command, Runs, expect, output_of, race, with_peak
from video_rows import FFMPEG, as_h264, batch_of, decoding_rate, encoded

FILTERS = "blackdetect,freezedetect,cropdetect,siti,blurdetect,scdet"
CURATING = (
    "m: {type: measure}, s: {type: shots},"
    " u: {type: dedup, method: near, prefer: [sharpness, detail, motion]}"
)


def frames_of(runs: Runs) -> int:
    return sum(entry["frames"] for entry in runs.results[0]["inputs"])


def whole_clip(bench: Bench, height: int) -> Path:
    """The clip as H.264 with x264's own key frames, at 5 Mb/s for 1080p."""
    scale = f"scale={height * 16 // 9}:{height},setsar=1"
    rate = str(5_000_000 * height**2 // 1080**2)
    return encoded(bench, f"whole-{height}p", "-vf", scale, "-b:v", rate)


def checking(bench: Bench) -> Iterator[Row]:
    clip = whole_clip(bench, 720)
    ours, alone = race(
        bench.run("check_archive", clip, "--device", "cpu"),
        [*FFMPEG, "-i", clip, "-an", "-f", "null", "-"],
        rounds=5,
    )
    frames = frames_of(ours)
    expect("the frames measured", ours.results[0]["results"]["files"]["records"], frames)
    (filtered,) = race(
        [*FFMPEG, "-i", clip, "-an", "-vf", FILTERS, "-f", "null", "-"], rounds=1, warms_up=False
    )
    job, rate = "`check_archive`, 720p H.264", frames / ours.median
    yield frames_row(job, rate, "`ffmpeg -f null`", frames / alone.median, 0.6)
    yield frames_row(job, rate, "ffmpeg's filters", frames / filtered.median, 20)


def on_the_gpu(bench: Bench) -> Iterator[Row]:
    clip = whole_clip(bench, 1080)
    ceiling = decoding_rate(bench, clip, [(14, 0), (21, 0)])
    few = batch_of(clip, 2)
    on_gpu, on_cpu, runs = race(
        bench.pipeline("video", CURATING, few, "--device", "cuda"),
        bench.pipeline("video", CURATING, few, "--device", "cpu"),
        bench.pipeline("video", CURATING, batch_of(clip, 60), "--device", "cuda"),
        rounds=1,
        warms_up=False,
    )
    expect("the shots of the two devices", *(r.results[0]["results"] for r in (on_gpu, on_cpu)))
    expect("the shots kept", *(r.results[0]["results"]["u"]["kept"] for r in (runs, on_cpu)))
    job = "`measure`, `shots` and `dedup` with `--device cuda`, 60 copies of a 1080p file"
    yield frames_row(job, frames_of(runs) / runs.median, "NVDEC alone", ceiling, 0.9)


def frames_in(path: Path) -> int:
    entries = ["-select_streams", "v", "-show_entries", "stream=nb_frames", "-of", "csv=p=0"]
    return int(output_of(["ffprobe", "-v", "error", *entries, path]))


def writing(bench: Bench) -> Iterator[Row]:
    """ffmpeg is handed the list of shots, and Headrace has to find them too."""
    clip, out = whole_clip(bench, 540), bench.scratch / "out"
    for preset in ("medium", "ultrafast"):
        stages = (
            "s: {type: shots, max_length: 10s},"
            f" w: {{type: write, preset: {preset}}}, t: {{type: table}}"
        )
        command = bench.pipeline("video", stages, clip, "--out", out, "--device", "cpu")
        output_of(command)
        shots = list(csv.DictReader((out / "t/rows.csv").open()))
        expect(
            "the frames of the clips",
            [frames_in(out / "w" / shot["file"]) for shot in shots],
            [int(shot["frames"]) for shot in shots],
        )
        encode = [
            "-c:v",
            "libx264",
            "-preset",
            preset,
            "-crf",
            "18",
            "-threads",
            "1",
            "-c:a",
            "aac",
        ]
        cuts: list[Command] = [
            [
                *FFMPEG,
                "-threads",
                "1",
                "-ss",
                shot["start"],
                "-i",
                clip,
                "-t",
                shot["seconds"],
                *encode,
                bench.scratch / f"{shot['shot']}.mp4",
            ]
            for shot in shots
        ]
        ours, written, peer = (Runs([], []) for _ in range(3))
        for _ in range(3):
            (run,) = race(command, rounds=1, warms_up=False)
            finding = sum(run.results[0]["run"]["passes"][0].values())
            ours.seconds.append(run.median)
            written.seconds.append(run.median - finding)
            start = time.perf_counter()
            with ThreadPoolExecutor(CORES) as pool:
                list(pool.map(output_of, cuts))
            peer.seconds.append(time.perf_counter() - start)
        job = f"{len(shots)} clips of 540p, preset `{preset}`"
        yield time_row(f"{job}: all but finding the shots", written, "ffmpeg on each core", peer, 1)
        yield time_row(f"{job}: whole process", ours, "ffmpeg on each core", peer, None)


def noise_pictures(bench: Bench, count: int) -> Path:
    """Frames of 24x24 noise. Every tenth is the one before it, a little changed."""
    chance = np.random.default_rng(count)
    marker = np.frombuffer(b"FRAME\n", np.uint8)
    frames = chance.integers(20, 236, (count, len(marker) + 24 * 24), np.uint8)
    frames[9::10] = frames[8::10] + chance.integers(0, 8, frames[8::10].shape, np.uint8)
    frames[:, : len(marker)] = marker
    path = bench.scratch / f"{count}.y4m"
    with path.open("wb") as file:
        file.write(b"YUV4MPEG2 W24 H24 F25:1 Cmono\n")
        frames.tofile(file)
    return path


def many_pictures(bench: Bench) -> Iterator[Row]:
    counts = (100_000, 1_000_000)
    stages = "u: {type: dedup, method: near}"
    few, many = race(
        *(
            bench.pipeline("video", stages, noise_pictures(bench, count), "--device", "cpu")
            for count in counts
        ),
        rounds=3,
    )
    for count, runs in zip(counts, (few, many), strict=True):
        expect("the pictures kept", runs.results[0]["results"]["u"]["kept"], count // 10 * 9)
    yield time_row("`dedup` on a million small pictures, whole process", many, "100,000", few, 15)
    few, many = (
        Runs(
            [
                statistics.median(
                    each["run"]["passes"][0]["deciding_seconds"] for each in runs.results
                )
            ],
            [],
        )
        for runs in (few, many)
    )
    yield time_row("The grouping of their hashes alone", many, "100,000", few, 15)


def memory(bench: Bench) -> Iterator[Row]:
    minute = as_h264(bench, 360, 60)
    out = ["--out", str(bench.scratch / "out"), "--overwrite"]
    for form, inputs in (
        ("in files of a minute", [batch_of(minute, files) for files in (10, 100)]),
        ("in one MP4", [as_h264(bench, 360, seconds) for seconds in (600, 6000)]),
    ):
        for config in ("check_archive", "video_dataset"):
            short, long = (with_peak(bench.run(config, path, *out))[1] for path in inputs)
            job = f"`{config}`, 100 minutes of 360p {form}: peak resident"
            figures = f"{long:.0f} MiB", f"10 minutes: {short:.0f} MiB", f"{long / short:.2f}"
            yield Row(job, *figures, "≤ 1.1", long <= 1.1 * short)
