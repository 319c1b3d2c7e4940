"""The rows for video, on footage that the caller names with --clip."""

import json
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from rows import Bench, Row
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


def run(bench: Bench, config: str, clip: Path) -> Command:
    return [bench.programs / "headrace", "run", config, clip, "--json"]


def gray_by_ffmpeg(bench: Bench, clip: Path) -> object:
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
    return json.loads(output_of(["bash", "-o", "pipefail", "-c", line]))["results"]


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
        expect(name, ours.results[0]["results"], gray_by_ffmpeg(bench, path))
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
