"""The rows for video, on footage that the caller names with --clip."""

import json
import shlex
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rows import Bench, Row, rate_row
from timing import Command, Runs, expect, output_of, race

FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]


def footage(bench: Bench) -> Path:
    if bench.clip is None:
        sys.exit("the video groups need real footage; name a clip of a minute or so with --clip")
    return bench.clip


def as_h264(bench: Bench, height: int, seconds: int) -> Path:
    """Ten seconds at 5 Mb/s for 1080p, with a key frame every 48, repeated."""
    part, whole = bench.scratch / f"{height}p.mp4", bench.scratch / f"{height}p-{seconds}.mp4"
    if not part.exists():
        size = ["-s", f"{height * 16 // 9}x{height}", "-b:v", str(5_000_000 * height**2 // 1080**2)]
        encode = ["-an", "-t", "10", *size, "-c:v", "libx264", "-preset", "veryfast", "-g", "48"]
        output_of([*FFMPEG, "-i", footage(bench), *encode, part])
    output_of([*FFMPEG, "-stream_loop", str(seconds // 10 - 1), "-i", part, "-c", "copy", whole])
    return whole


def run(bench: Bench, config: str, clip: Path, *flags: str) -> Command:
    return [bench.programs / "headrace", "run", config, clip, "--json", *flags]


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
        run(bench, "byte_histogram", Path("-")),
    ]
    line = " | ".join(shlex.join(map(str, command)) for command in commands)
    return counts_in(json.loads(output_of(["bash", "-o", "pipefail", "-c", line])))


def speed_row(job: str, ours: Runs, peer_name: str, peer: Runs, least: float) -> Row:
    frames = ours.results[0]["inputs"][0]["frames"]
    ratio = peer.median / ours.median
    beside = f"{peer_name}: {frames / peer.median:,.0f} frames/s"
    rate = f"{frames / ours.median:,.0f} frames/s"
    return Row(job, rate, beside, f"{ratio:.2f}", f"≥ {least}", ratio >= least)


def video_speed(bench: Bench) -> Iterator[Row]:
    clip = footage(bench)
    for name, path in ((f"`{clip.name}`", clip), ("30 s of 1080p H.264", as_h264(bench, 1080, 30))):
        null: Command = [*FFMPEG, "-i", path, "-an", "-f", "null", "-"]
        ours, ffmpeg = race(run(bench, "video_histogram", path), null, rounds=5)
        expect(name, counts_in(ours.results[0]), gray_by_ffmpeg(bench, path))
        yield speed_row(f"`video_histogram`, {name}", ours, "`ffmpeg -f null`", ffmpeg, 0.85)

    if not shutil.which("scenedetect"):
        sys.exit("the row for scene_cuts needs PySceneDetect: pip install scenedetect")
    peer: Command = ["scenedetect", "-q", "-i", clip, "detect-content"]
    ours, scenedetect = race(run(bench, "scene_cuts", clip), peer, rounds=5)
    yield speed_row(f"`scene_cuts`, `{clip.name}`", ours, "PySceneDetect", scenedetect, 3)


def video_memory(bench: Bench) -> Iterator[Row]:
    report = bench.scratch / "peak"
    peaks = []
    for seconds in (60, 600):
        command = run(bench, "video_histogram", as_h264(bench, 720, seconds))
        output_of(["time", "-f", "%M", "-o", report, *command])
        peaks.append(int(report.read_text()) / 1024)
    ratio = peaks[1] / peaks[0]
    job = "`video_histogram`, 10 minutes of 720p: peak resident"
    beside = f"1 minute: {peaks[0]:.0f} MiB"
    yield Row(job, f"{peaks[1]:.0f} MiB", beside, f"{ratio:.2f}", "≤ 1.1", ratio <= 1.1)


def check_repeats(runs: Runs, once: list[int], copies: int, decoder: str) -> None:
    for result in runs.results:
        wanted = [count * copies for count in once]
        expect("the gray of a repeated clip", counts_in(result), wanted)
        expect("its decoders", {entry["decoder"] for entry in result["inputs"]}, {decoder})


def streaming_seconds(runs: Runs) -> float:
    return float(statistics.median(result["run"]["streaming_seconds"] for result in runs.results))


def beside_nvdec(bench: Bench) -> Iterator[Row]:
    part, short = as_h264(bench, 1080, 10), as_h264(bench, 1080, 20)
    once = gray_by_ffmpeg(bench, part)
    batch = bench.scratch / "batch"
    batch.mkdir()
    for number in range(60):
        shutil.copy(short, batch / f"{number}.mp4")
    program = bench.programs / "headrace_nvdec_ceiling"
    ceiling = max(float(output_of([program, part, str(streams)])) for streams in (7, 14, 21))
    loop = float(output_of([sys.executable, Path(__file__).with_name("opencv_loop.py"), short]))

    for name, path, copies, least in (
        ("60 files of 20 s", batch, 120, 0.9),
        ("one file of 10 minutes", as_h264(bench, 1080, 600), 60, 0.7),
    ):
        (runs,) = race(run(bench, "video_histogram", path, "--device", "cuda"), rounds=3)
        check_repeats(runs, once, copies, "nvdec")
        frames = sum(entry["frames"] for entry in runs.results[0]["inputs"])
        rate = frames / streaming_seconds(runs)
        job = f"`video_histogram --device cuda`, {name}"
        beside = f"NVDEC alone: {ceiling:,.0f} frames/s"
        met = rate >= least * ceiling
        figures = (f"{rate:,.0f} frames/s", beside, f"{rate / ceiling:.2f}", f"≥ {least}")
        yield Row(f"{job}, start-up aside", *figures, met)
        rate = frames / runs.median
        beside = f"OpenCV loop: {loop:,.0f} frames/s"
        yield Row(f"{job}, whole process", f"{rate:,.0f} frames/s", beside, f"{rate / loop:.1f}")


def raw_frames_beside_the_bus(bench: Bench) -> Iterator[Row]:
    part, whole = bench.scratch / "part.y4m", bench.scratch / "whole.y4m"
    gray = ["-frames:v", "100", "-s", "1500x1000", "-pix_fmt", "gray"]
    output_of([*FFMPEG, "-i", footage(bench), *gray, part])
    header, frames = part.read_bytes().split(b"\n", 1)
    copies = 54
    with whole.open("wb") as file:
        file.writelines([header, b"\n", *[frames] * copies])
    bus = bench.pinned_rate()
    (runs,) = race(run(bench, "video_histogram", whole, "--device", "cuda"), rounds=5)
    check_repeats(runs, gray_by_ffmpeg(bench, part), copies, "none")
    rate = runs.results[0]["run"]["bytes"] / 1e9 / streaming_seconds(runs)
    job = "`video_histogram --device cuda`, 8 GB of 1500x1000 gray Y4M, start-up aside"
    yield rate_row(job, rate, "pinned copy", bus, 0.7)
