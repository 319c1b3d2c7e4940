"""Running and timing commands."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Runs:
    seconds: list[float]
    outputs: list[str]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def results(self) -> list[Any]:
        return [json.loads(output) for output in self.outputs]

    @property
    def streaming(self) -> float:
        """The median of Headrace's seconds, start-up aside."""
        return float(statistics.median(each["run"]["streaming_seconds"] for each in self.results))


def output_of(command: Command, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | (env or {})
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def race(
    *commands: Command, rounds: int, warms_up: bool = True, emptied: Path | None = None
) -> list[Runs]:
    """Times whole processes, after one run each to warm up. They take turns, to share any noise.
    The folder `emptied` is emptied before each, so that no time goes to deleting old outputs."""
    runs = [Runs([], []) for _ in commands]
    for round_number in range(0 if warms_up else 1, rounds + 1):
        for command, record in zip(commands, runs, strict=True):
            if emptied is not None:
                shutil.rmtree(emptied, ignore_errors=True)
                emptied.mkdir()
            start = time.perf_counter()
            output = output_of(command)
            seconds = time.perf_counter() - start
            if round_number > 0:
                record.seconds.append(seconds)
                record.outputs.append(output)
    return runs


def with_peak(command: Command) -> tuple[Runs, float]:
    """One run, and its peak resident memory in MiB."""
    with tempfile.NamedTemporaryFile("r") as report:
        (runs,) = race(["time", "-f", "%M", "-o", report.name, *command], rounds=1, warms_up=False)
        return runs, int(report.read()) / 1024


def on_every_core(command: Command, cores: int) -> tuple[list[str], float]:
    """The outputs of so many processes at once, and the seconds until the last has ended."""
    start = time.perf_counter()
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(output_of, [command] * cores)), time.perf_counter() - start


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        sys.exit(f"{what}: the results disagree\n  got    {got}\n  wanted {wanted}")


def kernel_rates(program: Path, data: Path, pattern: str) -> dict[str, float]:
    """The median GB/s of each Google Benchmark case whose name matches."""
    report = output_of(
        [
            program,
            f"--benchmark_filter={pattern}",
            "--benchmark_format=json",
            "--benchmark_repetitions=5",
            "--benchmark_min_time=0.1",
        ],
        env={"HEADRACE_BENCH_DATA": str(data)},
    )
    rates = {}
    for case in json.loads(report)["benchmarks"]:
        if case.get("error_occurred"):
            sys.exit(f"{case['name']}: {case['error_message']}")
        if case.get("aggregate_name") == "median":
            rates[case["run_name"].removesuffix("/manual_time")] = case["bytes_per_second"] / 1e9
    return rates
