"""`dedup`, and counting very many different keys, beside DuckDB."""

import os
import resource
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus_rows import LINES, duckdb, frequency, speed_up
from rows import CORES, DEVICES, Bench, Row, time_row
from timing import Runs, expect, output_of, race, with_peak

PAGE_WORDS = 510


def corpus(
    bench: Bench,
    form: str,
    documents: int,
    words: int,
    source: Path | None = None,
    files: int = 16,
    packs: bool = False,
) -> tuple[Path, float]:
    """A folder of files, and their gigabytes before zstd. make_corpus.cpp says what is in them."""
    folder = bench.scratch / f"{form}-{documents}-{words}"
    folder.mkdir()
    program = [bench.programs / "headrace_make_corpus", source or bench.text("english").path]

    def make(seed: int) -> int:
        path = folder / f"{seed}.{'txt' if form == 'lines' else 'jsonl'}"
        output_of([*program, path, form, str(seed), str(documents // files), str(words)])
        size = path.stat().st_size
        if packs:
            output_of(["zstd", "-q", "--rm", path])
        return size

    with ThreadPoolExecutor(CORES) as pool:
        size = sum(pool.map(make, range(files)))
    os.sync()
    return folder, size / 1e9


def some_of(folder: Path, one_in: int) -> Path:
    """A folder with that share of the files."""
    some = folder.with_name(f"{folder.name}-some")
    some.mkdir()
    for path in sorted(folder.iterdir())[::one_in]:
        (some / path.name).hardlink_to(path)
    return some


def expect_planted(runs: Runs, share: float) -> None:
    for run in runs.results:
        result = run["results"]["u"]
        found = 1 - result["kept"] / result["documents"]
        expect(f"the share of {found:.5f} that was dropped", abs(found / share - 1) < 0.002, True)


def cpu_seconds_so_far() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def to_json_lines(bench: Bench) -> Iterator[Row]:
    """DuckDB keeps any record of each text, in any order, which is its fastest way."""
    folder, gigabytes = corpus(bench, "jsonl", 1_280_000 if CORES > 2 else 320_000, PAGE_WORDS)
    out = bench.scratch / "out"
    stages = "u: {{type: dedup, method: {}}}, w: {{type: write}}"
    records = f"read_ndjson('{folder}/*', columns={{id: 'BIGINT', text: 'VARCHAR'}})"
    ours, peer = race(
        bench.pipeline("jsonl", stages.format("exact"), folder, "--out", out),
        duckdb(
            "SET preserve_insertion_order = false;"
            f" COPY (SELECT DISTINCT ON (text) * FROM {records})"
            f" TO '{bench.scratch}/peer.jsonl'; SELECT 1"
        ),
        rounds=3,
    )
    with (bench.scratch / "peer.jsonl").open("rb") as kept:
        expect("the kept documents", ours.results[0]["results"]["u"]["kept"], sum(1 for _ in kept))
    yield speed_up(f"`exact` and `write`, {gigabytes:.1f} GB", ours, peer, 1.5)

    before = cpu_seconds_so_far()
    command = bench.pipeline(
        "jsonl", stages.format("near"), folder, "--out", out, "--device", "cpu"
    )
    (near,) = race(command, rounds=3, warms_up=False)
    rate = 3000 * gigabytes / (cpu_seconds_so_far() - before)
    expect_planted(near, 0.1)
    figure = f"{rate:.0f} MB a CPU-second, in {near.median:.2f} s"
    yield Row(
        f"`near` and `write` on the CPU, {gigabytes:.1f} GB", figure, "", "", "≥ 100", rate >= 100
    )


def on_the_gpu(bench: Bench) -> Iterator[Row]:
    """With `--out`, the run also writes its index, and reads the inputs again for its report."""
    folder, gigabytes = corpus(bench, "jsonl", 5_600_000, PAGE_WORDS)
    flags = [("--device", device) for device in ("auto", *DEVICES)]
    flags.append(("--out", str(bench.scratch / "out")))
    commands = [
        bench.pipeline("jsonl", "u: {type: dedup, method: near}", folder, *f) for f in flags
    ]
    for (flag, value), runs in zip(flags, race(*commands, rounds=3, warms_up=False), strict=True):
        expect_planted(runs, 0.1)
        rate = gigabytes / runs.median
        job = f"`near {flag}{f' {value}' if flag == '--device' else ''}`, {gigabytes:.1f} GB"
        target = () if value == "cpu" else ("", "", "≥ 3 GB/s", rate >= 3)
        yield Row(job, f"{rate:.1f} GB/s", *target)


def many_documents(bench: Bench) -> Iterator[Row]:
    timed = []
    for documents in (10_000_000, 100_000_000):
        folder, gigabytes = corpus(bench, "jsonl", documents, 12)
        flags = ("--memory", "2GiB", "--temp", bench.scratch)
        runs, peak = with_peak(
            bench.pipeline("jsonl", "u: {type: dedup, method: near}", folder, *flags)
        )
        expect_planted(runs, 0.1)
        shutil.rmtree(folder)
        timed.append(runs)
        job = f"`near --memory 2GiB`, {documents:,} documents, {gigabytes:.1f} GB: peak resident"
        yield Row(job, f"{peak:.0f} MiB", target="≤ 2048 MiB", met=peak <= 2048)
    yield time_row("100 million documents", timed[1], "10 million", timed[0], 12)


def many_keys(bench: Bench) -> Iterator[Row]:
    """DuckDB runs once. It joins each word of a line with the next two."""
    folder, gigabytes = corpus(bench, "lines", 720_000, PAGE_WORDS)
    words = f"SELECT string_split(text, ' ') AS w FROM {LINES.format(f'{folder}/*')}"
    grams = (
        "SELECT concat_ws(' ', a, b, c) AS gram FROM"
        f" (SELECT unnest(w[:-3]) AS a, unnest(w[2:-2]) AS b, unnest(w[3:]) AS c FROM ({words}))"
    )
    (peer,) = race(
        duckdb(
            f"SET temp_directory = '{bench.scratch}/duckdb'; SET preserve_insertion_order = false;"
            f" SELECT gram, count(*) AS n FROM ({grams})"
            " GROUP BY gram ORDER BY n DESC, gram LIMIT 20"
        ),
        rounds=1,
        warms_up=False,
    )
    ways: list[tuple[str, ...]] = [(device,) for device in DEVICES]
    if "cuda" in DEVICES:
        ways += [("auto",), ("auto", "--gpu-memory", "4GiB"), ("cuda", "--gpu-memory", "4GiB")]
    commands = [frequency(bench, folder, *way, "--temp", bench.scratch, ngram=3) for way in ways]
    timed = race(*commands, rounds=3, warms_up=False)
    for runs in timed:
        result = runs.results[0]["results"]["words"]
        expect(
            "the commonest 3-grams", [list(row.values()) for row in result["top"]], peer.results[0]
        )
        expect("the 3-grams", result, timed[0].results[0]["results"]["words"])
    job = f"3-grams of {gigabytes:.1f} GB, {result['distinct'] / 1e6:.0f} million different"
    for (device,), runs, least in zip(ways[: len(DEVICES)], timed, (3, 5), strict=False):
        yield speed_up(f"{job}, `--device {device}`", runs, peer, least)
    if "cuda" in DEVICES:
        best = min(timed[:2], key=lambda runs: runs.median)
        yield time_row("The same, `--device auto`", timed[2], "the better device", best, 1.15)
        for way, runs in zip(ways[3:], timed[3:], strict=True):
            yield time_row(f"The same, `--device {' '.join(way)}`", runs, "the CPU", timed[0], 1)
