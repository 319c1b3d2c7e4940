"""Video, beside ffmpeg, PySceneDetect, OpenCV, NVDEC alone and the bus."""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rows import CORES, Bench, Row, frames_row, rate_row
from timing import Command, Runs, expect, on_every_core, output_of, race, with_peak

FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]


def encoded(bench: Bench, name: str, *options: str) -> Path:
    """The clip as H.264, which is kept for later groups."""
    path, kept = bench.scratch / f"{name}.mp4", bench.texts / f"{bench.clip.stem}-{name}.mp4"
    if not kept.exists():
        encode = ["-c:v", "libx264", "-preset", "veryfast"]
        output_of([*FFMPEG, "-i", bench.clip, *options, *encode, path])
        path.rename(kept)
    if not path.exists():
        path.hardlink_to(kept)
    return path


def as_h264(bench: Bench, height: int, seconds: int) -> Path:
    """Ten seconds at 5 Mb/s for 1080p, with a key frame every 48, repeated."""
    size = ["-s", f"{height * 16 // 9}x{height}", "-b:v", str(5_000_000 * height**2 // 1080**2)]
    part = encoded(bench, f"{height}p", "-an", "-t", "10", *size, "-g", "48")
    whole = bench.scratch / f"{height}p-{seconds}.mp4"
    output_of([*FFMPEG, "-stream_loop", str(seconds // 10 - 1), "-i", part, "-c", "copy", whole])
    return whole


def batch_of(clip: Path, files: int) -> Path:
    folder = clip.with_name(f"{clip.stem}-batch-{files}")
    folder.mkdir()
    for number in range(files):
        (folder / f"{number}{clip.suffix}").hardlink_to(clip)
    return folder


def decoding_rate(bench: Bench, clip: Path, streams: list[tuple[int, int]]) -> float:
    """The best frames a second of so many streams at once, on NVDEC and on the CPU."""
    program = bench.programs / "headrace_nvdec_ceiling"
    return max(float(output_of([program, clip, str(gpu), str(cpu)])) for gpu, cpu in streams)


def counts_in(result: dict[str, Any]) -> list[int]:
    return list(result["results"]["histogram"]["counts"])


def gray_by_ffmpeg(bench: Bench, clip: Path) -> list[int]:
    gray = [
        *FFMPEG,
        "-i",
        str(clip),
        "-map",
        "0:V:0",
        "-fps_mode",
        "passthrough",
        "-pix_fmt",
        "gray",
    ]
    commands: list[Command] = [
        [*gray, "-f", "rawvideo", "-"],
        bench.run("byte_histogram", Path("-")),
    ]
    line = " | ".join(shlex.join(map(str, command)) for command in commands)
    return counts_in(json.loads(output_of(["bash", "-o", "pipefail", "-c", line])))


def speed_row(job: str, ours: Runs, peer_name: str, peer: Runs, least: float) -> Row:
    frames = ours.results[0]["inputs"][0]["frames"]
    return frames_row(job, frames / ours.median, peer_name, frames / peer.median, least)


def video_speed(bench: Bench) -> Iterator[Row]:
    clip = bench.clip
    for name, path in ((f"`{clip.name}`", clip), ("30 s of 1080p H.264", as_h264(bench, 1080, 30))):
        null: Command = [*FFMPEG, "-i", path, "-an", "-f", "null", "-"]
        ours, ffmpeg = race(bench.run("video_histogram", path), null, rounds=5)
        expect(name, counts_in(ours.results[0]), gray_by_ffmpeg(bench, path))
        yield speed_row(f"`video_histogram`, {name}", ours, "`ffmpeg -f null`", ffmpeg, 0.85)

    peer: Command = [sys.executable, "-m", "scenedetect", "-q", "-i", clip, "detect-content"]
    ours, scenedetect = race(bench.run("scene_cuts", clip), peer, rounds=5)
    yield speed_row(f"`scene_cuts`, `{clip.name}`", ours, "PySceneDetect", scenedetect, 3)


def video_memory(bench: Bench) -> Iterator[Row]:
    clips = [as_h264(bench, 720, seconds) for seconds in (60, 600)]
    for config, *flags in (
        ["video_histogram"],
        ["scene_cuts", "--out", str(bench.scratch / "out"), "--overwrite"],
    ):
        short, long = (with_peak(bench.run(config, clip, *flags))[1] for clip in clips)
        job = f"`{' '.join([config, *flags[:1]])}`, 10 minutes of 720p: peak resident"
        figures = f"{long:.0f} MiB", f"1 minute: {short:.0f} MiB", f"{long / short:.2f}"
        yield Row(job, *figures, "≤ 1.1", long <= 1.1 * short)


def check_repeats(runs: Runs, once: list[int], copies: int, decoder: str) -> None:
    for result in runs.results:
        wanted = [count * copies for count in once]
        expect("the gray of a repeated clip", counts_in(result), wanted)
        expect("its decoders", {entry["decoder"] for entry in result["inputs"]}, {decoder})


def beside_nvdec(bench: Bench) -> Iterator[Row]:
    part, short = as_h264(bench, 1080, 10), as_h264(bench, 1080, 20)
    once = gray_by_ffmpeg(bench, part)
    ceiling = decoding_rate(bench, part, [(7, 0), (14, 0), (21, 0)])
    script = Path(__file__).with_name("opencv_loop.py")
    loop = sum(map(float, on_every_core([sys.executable, script, short], CORES)[0]))

    for name, path, copies, least in (
        ("60 files of 20 s", batch_of(short, 60), 120, 0.9),
        ("one file of 10 minutes", as_h264(bench, 1080, 600), 60, 0.7),
    ):
        (runs,) = race(bench.run("video_histogram", path, "--device", "cuda"), rounds=3)
        check_repeats(runs, once, copies, "nvdec")
        frames = sum(entry["frames"] for entry in runs.results[0]["inputs"])
        job = f"`video_histogram --device cuda`, {name}"
        rate = frames / runs.streaming
        yield frames_row(f"{job}, start-up aside", rate, "NVDEC alone", ceiling, least)
        yield frames_row(f"{job}, whole process", frames / runs.median, "OpenCV loops", loop, None)


def raw_frames_beside_the_bus(bench: Bench) -> Iterator[Row]:
    part, whole = bench.scratch / "part.y4m", bench.scratch / "whole.y4m"
    gray = ["-frames:v", "100", "-s", "1500x1000", "-pix_fmt", "gray"]
    output_of([*FFMPEG, "-i", bench.clip, *gray, part])
    header, frames = part.read_bytes().split(b"\n", 1)
    copies = 54
    with whole.open("wb") as file:
        file.writelines([header, b"\n", *[frames] * copies])
    os.sync()
    bus = bench.pinned_rate()
    (runs,) = race(bench.run("video_histogram", whole, "--device", "cuda"), rounds=5)
    check_repeats(runs, gray_by_ffmpeg(bench, part), copies, "none")
    rate = runs.results[0]["run"]["bytes"] / 1e9 / runs.streaming
    job = "`video_histogram --device cuda`, 8 GB of 1500x1000 gray Y4M, start-up aside"
    yield rate_row(job, rate, "pinned copy", bus, 0.7)
