"""word_frequency and compressed JSON Lines, beside Python's Counter, DuckDB and decompressors."""

import csv
import json
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from corpora import WORD
from rows import CORES, DEVICES, Bench, Row, time_row
from timing import Command, Runs, expect, output_of, race, with_peak

# DuckDB splits at blanks alone, which is its fastest way and is all that the English needs.
LINES = (
    "read_csv('{}', columns={{'text': 'VARCHAR'}}, delim='\x01', quote='', escape='', header=false,"
    " auto_detect=false, ignore_errors=true)"
)
WORDS = "SELECT word FROM (SELECT unnest(string_split({}, ' ')) AS word FROM {}) WHERE word <> ''"


def duckdb(query: str) -> Command:
    program = (
        "import duckdb, json, sys; duckdb.sql('SET enable_progress_bar = false');"
        " print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()))"
    )
    return [sys.executable, "-c", program, query]


def top_by_duckdb(path: Path) -> Command:
    words = WORDS.format("text", LINES.format(path))
    return duckdb(
        f"SELECT word, count(*) AS n FROM ({words}) GROUP BY word ORDER BY n DESC LIMIT 20"
    )


def frequency(bench: Bench, path: Path, device: str, *flags: str | Path, ngram: int = 1) -> Command:
    stages = f"words: {{type: word_frequency, ngram: {ngram}}}"
    return bench.pipeline("text", stages, path, "--device", device, *flags)


def table_in(path: Path) -> list[tuple[bytes, int]]:
    def unescaped(cell: str) -> bytes:
        text = cell.removeprefix("'").encode()
        return re.sub(rb"\\x(..)", lambda found: bytes.fromhex(found[1].decode()), text)

    csv.field_size_limit(1 << 30)
    with path.open(newline="", encoding="utf-8") as file:
        return [(unescaped(word), int(count)) for word, count in list(csv.reader(file))[1:]]


def by_counter(data: bytes, ngram: int) -> list[tuple[bytes, int]]:
    counts: Counter[str] = Counter()
    for line in data.decode(errors="surrogateescape").split("\n"):
        words = WORD.findall(line)
        counts.update(" ".join(words[i : i + ngram]) for i in range(len(words) - ngram + 1))
    rows = [(word.encode(errors="surrogateescape"), count) for word, count in counts.items()]
    return sorted(rows, key=lambda row: (-row[1], row[0]))


def exactness(bench: Bench) -> Iterator[Row]:
    out = bench.scratch / "out"
    for text in map(bench.text, ("english", "handbook")):
        for ngram in (1, 3):
            wanted = by_counter(text.data, ngram)
            for device in DEVICES:
                for memory, spills in (("8GiB", False), ("8MiB", True)):
                    flags = ("--out", out, "--memory", memory)
                    result = output_of(frequency(bench, text.path, device, *flags, ngram=ngram))
                    expect("a spill", bool(json.loads(result)["run"]["notes"]), spills)
                    expect("the table", table_in(out / "words/words.csv") == wanted, True)
            job = f"`word_frequency`, {text.name}, `ngram: {ngram}`, spilled and not"
            yield Row(job, f"{len(wanted):,} rows", "`Counter`", "", "equal", True)


def distinct_words(path: Path, count: int) -> Path:
    """Each has 8 letters and comes once, in no order."""
    with path.open("wb") as file:
        for first in range(0, count, 10**6):
            numbers = np.arange(first, first + 10**6, dtype=np.uint32) * np.uint32(2654435761)
            text = np.full((len(numbers), 9), ord(" "), np.uint8)
            for place in range(8):
                text[:, place] = ord("a") + ((numbers >> (4 * place)) & 15)
            text[9::10, 8] = ord("\n")
            file.write(text.tobytes())
    return path


def speed_up(job: str, ours: Runs, peer: Runs, least: float | None) -> Row:
    ratio = peer.median / ours.median
    figures = (f"{ours.median:.2f} s", f"DuckDB: {peer.median:.2f} s", f"{ratio:.1f}")
    return Row(job, *figures, f"≥ {least}", ratio >= least) if least else Row(job, *figures)


def beside_duckdb(bench: Bench) -> Iterator[Row]:
    gigabytes = 8 if "cuda" in DEVICES else 1
    corpus = bench.text("english").repeated(bench.scratch, gigabytes * 1e9)
    rare = distinct_words(bench.scratch / "rare.txt", 50_000_000)
    cases: list[tuple[str, Path, int, dict[str, int]]] = [
        (f"{gigabytes} GB english", corpus.path, corpus.counts["words"], {"cpu": 5, "cuda": 20}),
        ("50 million distinct words", rare, 50_000_000, {}),
    ]
    for name, path, total, targets in cases:
        all_runs = race(*(frequency(bench, path, device) for device in DEVICES), rounds=3)
        (peer,) = race(top_by_duckdb(path), rounds=1, warms_up=False)
        for device, runs in zip(DEVICES, all_runs, strict=True):
            found = runs.results[0]["results"]["words"]
            expect("the total", found["total"], total)
            expect("the top count", found["top"][0]["count"], peer.results[0][0][1])
            job = f"`word_frequency --device {device}`, {name}"
            yield speed_up(job, runs, peer, targets.get(device))


def compressed(bench: Bench) -> Iterator[Row]:
    """Records of 100 lines of the English, which is about 3 KB."""
    lines = bench.text("english").data.decode(errors="replace").split("\n")
    texts = ["\n".join(lines[i : i + 100]) for i in range(0, len(lines), 100)]
    plain = bench.scratch / "part.jsonl"
    plain.write_text("".join(json.dumps({"id": i, "text": t}) + "\n" for i, t in enumerate(texts)))
    files = 8 * CORES
    for program, packer, ending in (("zstd", "zstd", "zst"), ("igzip", "gzip", "gz")):
        output_of([packer, "-k", "-q", plain])
        folder = bench.scratch / ending
        folder.mkdir()
        for number in range(files):
            (folder / f"{number}.jsonl.{ending}").hardlink_to(f"{plain}.{ending}")
        listed = f"find {shlex.quote(str(folder))} -type f"
        unpack = f"{listed} | xargs -n 8 -P {CORES} {program} -dc > /dev/null"
        count = bench.pipeline("jsonl", "counts: {type: word_count}", folder)
        ours, alone = race(count, ["sh", "-c", unpack], rounds=5)
        records = f"read_ndjson('{folder}/*', columns={{'text': 'VARCHAR'}})"
        words = WORDS.format("replace(text, chr(10), ' ')", records)
        (peer,) = race(duckdb(f"SELECT count(*) FROM ({words})"), rounds=1, warms_up=False)
        expect("the words", ours.results[0]["results"]["counts"]["words"], peer.results[0][0][0])
        job = f"`word_count`, {files} `.jsonl.{ending}` files of 42 MB"
        yield time_row(job, ours, f"`{program} -d`", alone, 1.5)
        yield speed_up("The same", ours, peer, 5)


def memory(bench: Bench) -> Iterator[Row]:
    path = distinct_words(bench.scratch / "rare.txt", 100_000_000)
    for budget, flags in ((256, ()), (1024, ("--out", str(bench.scratch / "out")))):
        command = frequency(bench, path, "cpu", "--memory", f"{budget}MiB", *flags)
        runs, peak = with_peak(command)
        result = runs.results[0]
        expect("the distinct words", result["results"]["words"]["distinct"], 100_000_000)
        job = f"`word_frequency --memory {budget}MiB{' --out' if flags else ''}`"
        ours = f"{peak:.0f} MiB, in {result['run']['seconds']:.0f} s"
        yield Row(
            f"{job}, 100 million distinct words: peak resident",
            ours,
            "",
            "",
            f"≤ {budget + 64} MiB",
            peak <= budget + 64,
        )
