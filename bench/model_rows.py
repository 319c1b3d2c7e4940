"""Python stages and the loader. They run under a Python that has PyTorch and the package."""

import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from dedup_rows import corpus
from footage_rows import frames_of, whole_clip
from rows import CORES, Bench, Row, frames_row, rate_row
from timing import Command, expect, output_of, race, with_peak
from video_rows import FFMPEG, batch_of, decoding_rate

HERE = Path(__file__).resolve().parent
FUNCTIONS = HERE / "stage_functions.py"
TOOLS = HERE.parent / "build/model-tools/bin"
# A GPU host may have PyTorch of its own.
PYTHON = TOOLS / "python" if TOOLS.exists() else Path(sys.executable)


def with_python(command: Command) -> Command:
    """The same call of the command that pip installs."""
    return [PYTHON, "-c", "from headrace_command import main; main()", *command[1:]]


def stage(function: str, options: str = "") -> str:
    return f"p: {{type: python, function: '{FUNCTIONS}:{function}', {options}}}"


def trivial_stage(bench: Bench) -> Iterator[Row]:
    folder, size = corpus(bench, "jsonl", 500_000 * CORES, 500)
    trivial = stage("lengths", "columns: text")
    kept = "f: {type: filter, keep: n > 100}"
    for job, below in (
        ("`filter` and `write` as zstd", f"{kept}, w: {{type: write, compression: zstd}}"),
        ("`filter` and `word_count`", f"{kept}, w: {{type: word_count}}"),
        ("`summary`", "s: {type: summary, of: n}"),
    ):
        out = ("--device", "cpu", "--out", bench.scratch / "out")
        plain = "p: {type: compute, columns: {n: chars(text)}}"
        ours, without = race(
            with_python(bench.pipeline("jsonl", f"{trivial}, {below}", folder, *out)),
            bench.pipeline("jsonl", f"{plain}, {below}", folder, *out),
            rounds=3,
        )
        results = [runs.results[0]["results"] for runs in (ours, without)]
        del results[0]["p"]
        expect("the results", *results)
        job = f"`len` of each text in Python, then {job}, {size:.1f} GB"
        yield rate_row(job, size / ours.median, "`chars(text)`", size / without.median, 0.5)

    small = sorted(folder.iterdir())[0]
    many, one = race(
        *(
            with_python(bench.pipeline("jsonl", stage("vowels", f"processes: {count}"), small))
            for count in (CORES, 0)
        ),
        rounds=1,
        warms_up=False,
    )
    yield Row(
        f"A loop over each letter, `processes: {CORES}`",
        f"{many.median:.1f} s",
        f"none: {one.median:.1f} s",
        f"{one.median / many.median:.2f}",
    )


def memory(bench: Bench) -> Iterator[Row]:
    folder, size = corpus(bench, "jsonl", 700_000, 500)
    clips = batch_of(whole_clip(bench, 720), 2)
    _, idle = with_peak([PYTHON, "-c", "import headrace, numpy"])
    slow = bench.pipeline("jsonl", stage("slow"), folder, "--memory", "256MiB", "--device", "cpu")
    lines, _ = corpus(bench, "jsonl", 1_000_000, 6)
    wide = stage("wide") + ", s: {type: summary, of: len(embedding)}"
    jobs: list[tuple[str, Command]] = [
        (f"A slow function on {size:.1f} GB of documents", with_python(slow)),
        (
            "A vector of 4 KiB for each of a million short documents",
            with_python(bench.pipeline("jsonl", wide, lines, "--memory", "256MiB")),
        ),
        ("A slow loop over the first documents", [PYTHON, FUNCTIONS, "jsonl", folder, "256MiB"]),
        ("A slow loop over 720p video, resized", [PYTHON, FUNCTIONS, "video", clips, "256MiB"]),
    ]
    for job, command in jobs:
        _, peak = with_peak(command)
        beside = f"Python with NumPy: {idle:.0f} MiB"
        yield Row(f"{job}, budget 256 MiB", f"{peak:.0f} MiB", beside, "", "≤ 256", peak <= 256)


def loop_of(loader: str, folder: Path) -> Command:
    return [PYTHON, HERE / "loaders.py", loader, folder]


def beside_pytorch(bench: Bench) -> Iterator[Row]:
    videos = batch_of(whole_clip(bench, 1080), CORES)
    jpegs = bench.scratch / "jpegs"
    jpegs.mkdir()
    # Each core's pictures are another window of the frames, so that no two are the same.
    for core in range(CORES):
        window = ["-vf", f"scale=1344:756,crop=1280:720:{2 * core}:0", "-q:v", "3"]
        output_of([*FFMPEG, "-i", bench.clip, *window, jpegs / f"{core}-%05d.jpg"])
    for job, folder, own, peers in (
        (
            "1080p H.264",
            videos,
            "video",
            {"torchcodec-workers": "torchcodec in workers", "torchcodec-threads": "torchcodec"},
        ),
        (
            "720p JPEGs",
            jpegs,
            "images",
            {
                "torchvision": "`DataLoader` with `decode_image`",
                "pillow": "`DataLoader` with Pillow",
            },
        ),
    ):
        ours, *others = race(*(loop_of(name, folder) for name in (own, *peers)), rounds=3)
        frames = ours.results[0]["frames"]
        for name, peer in zip(peers.values(), others, strict=True):
            expect("the frames", frames, peer.results[0]["frames"])
            expect(
                "their level", abs(ours.results[0]["level"] - peer.results[0]["level"]) < 3, True
            )
            rates = [frames / runs.median for runs in (ours, peer)]
            yield frames_row(f"`batches` of {job}, whole process", rates[0], name, rates[1], 1)
            loops = [statistics.median(r["seconds"] for r in runs.results) for runs in (ours, peer)]
            yield frames_row("The loop alone", frames / loops[0], name, frames / loops[1], 1)


def behind_nvdec(bench: Bench) -> Iterator[Row]:
    clip = whole_clip(bench, 1080)
    nvdec = decoding_rate(bench, clip, [(14, 0), (21, 0)])
    model = json.loads(output_of([PYTHON, FUNCTIONS, "model"]))
    stages = "r: {type: resize, width: 224, height: 224}, " + stage("Vit", "device: cuda")
    command = bench.pipeline("video", stages, batch_of(clip, 100))
    (runs,) = race(with_python(command), rounds=1, warms_up=False)
    expect("the frames", runs.results[0]["results"]["p"]["records"], frames_of(runs))
    peer = "NVDEC alone" if nvdec < model else "the model alone"
    job = "`resize` and a ViT-S/16 on 100 copies of a 1080p file"
    for how, seconds in (("whole process", runs.median), ("start-up aside", runs.streaming)):
        yield frames_row(f"{job}, {how}", frames_of(runs) / seconds, peer, min(nvdec, model), 0.85)
