"""Runs that are killed, interrupted or sharded, beside unbroken ones."""

import json
import random
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from long_jobs import (
    Job,
    frame_jobs,
    mixed_jobs,
    one_large_file,
    plain_jobs,
    small_files,
    text_and_row_jobs,
)
from outputs import expect_same
from rows import Bench, Row
from timing import Command, expect, output_of

KILLS_OF_A_JOB = 12
KILLS_IN_A_ROW = 4
CHECKPOINT = ".headrace-unfinished/checkpoint.state"


def run_in(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "result.json").read_text())["run"])


def start(command: Command) -> subprocess.Popen[str]:
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def unbroken(bench: Bench, job: Job) -> Path:
    out = bench.scratch / "unbroken"
    output_of(job.command(bench, out, "--device", "cpu", "--overwrite"))
    return out


def fresh(bench: Bench, name: str) -> Path:
    shutil.rmtree(bench.scratch / name, ignore_errors=True)
    return bench.scratch / name


@dataclass
class Kills:
    all: int = 0
    in_mid_input: int = 0
    in_an_archive: int = 0
    after_a_spill: int = 0


def look_at_checkpoint(bench: Bench, job: Job, out: Path, whole_bytes: int, kills: Kills) -> None:
    """Resumes a copy to its end, which shows where the checkpoint stands, and that it is right."""
    copy = fresh(bench, "copy")
    if out.exists():
        shutil.copytree(out, copy)
    has_spilled = (copy / CHECKPOINT).with_name("spill.bin").exists()
    output_of(job.command(bench, copy, "--resume", "--device", "cpu"))
    expect_same(copy, bench.scratch / "unbroken", job.inexact)
    is_inside = 0 < run_in(copy)["resumed_bytes"] < whole_bytes
    kills.all += 1
    kills.in_mid_input += is_inside
    kills.in_an_archive += is_inside and job.path.suffix == ".gz"
    kills.after_a_spill += is_inside and has_spilled and "--memory" in job.flags


def kill_until_done(bench: Bench, job: Job, chance: random.Random, kills: Kills) -> None:
    out, whole = fresh(bench, "killed"), run_in(bench.scratch / "unbroken")
    every = f"{whole['streaming_seconds'] / 20:.4f}"
    for _ in range(KILLS_IN_A_ROW):
        flags = ["--device", "cpu", "--threads", chance.choice("124"), "--checkpoint", every]
        process = start(job.command(bench, out, "--resume", *flags))
        time.sleep(whole["time"]["start_up"] + 0.03 + chance.random() * whole["seconds"] / 2)
        process.kill()
        messages = process.communicate()[1]
        if process.returncode == 0:
            break
        expect(f"{job.config}: {messages}", process.returncode, -signal.SIGKILL)
        look_at_checkpoint(bench, job, out, whole["bytes"], kills)
    output_of(job.command(bench, out, "--resume", "--device", "cpu"))
    expect_same(out, bench.scratch / "unbroken", job.inexact)


def kill_each(bench: Bench, jobs: Iterator[Job]) -> Kills:
    chance, kills = random.Random(1), Kills()
    for job in jobs:
        unbroken(bench, job)
        enough = kills.all + KILLS_OF_A_JOB
        while kills.all < enough:
            kill_until_done(bench, job, chance, kills)
    return kills


def at_least(what: str, count: int, least: int) -> Row:
    return Row(what, str(count), target=f"≥ {least}", met=count >= least)


def killed_in_text_and_rows(bench: Bench) -> Iterator[Row]:
    kills = kill_each(bench, text_and_row_jobs(bench))
    yield at_least("Text and rows: kills that end as an unbroken run does", kills.all, 120)
    yield at_least("Those that resume in mid-input", kills.in_mid_input, 90)
    yield at_least("Inside a compressed file", kills.in_an_archive, 1)
    yield at_least("After a spill", kills.after_a_spill, 1)


def killed_in_frames(bench: Bench) -> Iterator[Row]:
    kills = kill_each(bench, frame_jobs(bench))
    yield at_least("Video and images: kills that end as an unbroken run does", kills.all, 80)
    yield at_least("Those that resume in mid-input", kills.in_mid_input, 60)


def between_devices(bench: Bench) -> Iterator[Row]:
    for job in mixed_jobs(bench):
        wanted, shares = unbroken(bench, job), []
        for first, second in (("cuda", "cpu"), ("cpu", "cuda")):
            out = fresh(bench, "moved")
            process = start(
                job.command(bench, out, "--device", first, "--threads", "2", "--checkpoint", "1ms")
            )
            while process.poll() is None and not (out / CHECKPOINT).exists():
                time.sleep(0.001)
            process.kill()
            process.communicate()
            output_of(job.command(bench, out, "--device", second, "--resume"))
            expect_same(out, wanted, job.inexact)
            shares.append(run_in(out)["resumed_bytes"] / run_in(out)["bytes"])
        where = " and ".join(f"{share:.2%}" for share in shares)
        yield Row(
            f"`{job.config}` from `cuda` to `cpu`, and back",
            f"moved at {where}",
            target="in mid-input",
            met=all(0 < share < 1 for share in shares),
        )


def largest_share(bench: Bench, job: Job, count: int) -> float:
    """Runs the shards, and checks their merge."""
    shards = [fresh(bench, f"shard-{index}") for index in range(count)]
    for index, out in enumerate(shards):
        output_of(job.command(bench, out, "--shard", f"{index}/{count}", "--device", "cpu"))
    random.Random(count).shuffle(shards)
    merged = fresh(bench, "merged")
    output_of([bench.programs / "headrace", "merge", *shards, "--out", merged])
    # The group pca-accuracy holds merged components of frames to their thresholds.
    expect_same(
        merged,
        bench.scratch / "unbroken",
        job.inexact,
        ["pca"] if job.config == "video_pca" else [],
    )
    sizes = [run_in(out)["bytes"] for out in shards]
    return float(max(sizes) * count / sum(sizes))


def shard_each(bench: Bench, what: str, jobs: Iterator[Job]) -> Row:
    shares = []
    for job in jobs:
        if job.config != "video_ccipca":
            unbroken(bench, job)
            shares.append(max(largest_share(bench, job, count) for count in (1, 3, 16)))
    name = f"1, 3 and 16 shards of {what}, for {len(shares)} configs: the largest over its share"
    return Row(name, f"{max(shares):.3f}", target="≤ 1.1", met=max(shares) <= 1.1)


def shards_of_one_file(bench: Bench) -> Iterator[Row]:
    jobs = plain_jobs(bench, one_large_file, "text", "jsonl", "npy", "y4m")
    yield shard_each(bench, "one large file", jobs)


def shards_of_small_files(bench: Bench) -> Iterator[Row]:
    jobs = plain_jobs(bench, small_files, "text", "jsonl", "npy", "y4m", "pgm")
    yield shard_each(bench, "10,000 small files", jobs)


def seconds_to_stop(bench: Bench, job: Job, after: float) -> float | None:
    process = start(job.command(bench, fresh(bench, "stopped"), "--device", "cpu"))
    time.sleep(after)
    began = time.perf_counter()
    process.send_signal(signal.SIGINT)
    process.communicate()
    return None if process.returncode == 0 else time.perf_counter() - began


def interrupted(bench: Bench) -> Iterator[Row]:
    waits = []
    for job in mixed_jobs(bench):
        seconds = run_in(unbroken(bench, job))["seconds"]
        tries = [seconds_to_stop(bench, job, seconds * tenth / 10) for tenth in (1, 3, 5, 7, 9)]
        waits += [(wait, job.config) for wait in tries if wait is not None]
    wait, config = max(waits)
    yield Row(
        f"The longest of {len(waits)} waits after SIGINT, with the save",
        f"{wait:.2f} s, in `{config}`",
        target="< 1 s",
        met=wait < 1,
    )
