"""Parquet beside libparquet and DuckDB, and compressed files of many members."""

import json
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq

from corpus_rows import WORDS, duckdb, speed_up
from dedup_rows import PAGE_WORDS, some_of
from record_rows import FILE_BYTES, folder_of_pages, write_pages
from rows import CORES, Bench, Row, rate_row, time_row
from timing import expect, output_of, race, with_peak

COUNT = "n: {type: word_count, per_file: false}"
# The pages have no white space but ASCII's.
DUCKDB_COUNT = (
    "SELECT sum(len(list_filter(string_split(replace(text, chr(10), ' '), ' '), "
    "lambda word: word <> '')))::BIGINT FROM read_parquet('{}')"
)


def pages(bench: Bench, files: int) -> pa.Table:
    folder = folder_of_pages(bench, files, 200, packs=False)
    table = pa.concat_tables(map(pyarrow.json.read_json, sorted(folder.iterdir())))
    shutil.rmtree(folder)
    return table


def save(table: pa.Table, folder: Path, files: int, codec: str, group_rows: int) -> list[Path]:
    folder.mkdir()
    rows = -(-len(table) // files)
    paths = [folder / f"{number}.parquet" for number in range(files)]
    with ThreadPoolExecutor(CORES) as pool:
        for written in [
            pool.submit(
                pq.write_table, table[number * rows :][:rows], path, group_rows, compression=codec
            )
            for number, path in enumerate(paths)
        ]:
            written.result()
    os.sync()
    return paths


def word_frequencies(bench: Bench) -> Iterator[Row]:
    """The corpus has 32 GB of text on 16 cores. It is made a file at a time, to fit on the disk.
    DuckDB gets an eighth of it."""
    folder = bench.scratch / "corpus"
    folder.mkdir()
    program = [bench.programs / "headrace_make_corpus", bench.text("english").path]

    def make(seed: int) -> int:
        plain = bench.scratch / f"{seed}.jsonl"
        output_of([*program, plain, "jsonl", str(seed), "76000", str(PAGE_WORDS)])
        table = pyarrow.json.read_json(plain)
        plain.unlink()
        pq.write_table(table, folder / f"{seed}.parquet", 10_000, compression="snappy")
        return int(table["text"].nbytes)

    with ThreadPoolExecutor(CORES) as pool:
        gigabytes = sum(pool.map(make, range(CORES * CORES // 2))) / 1e9
    os.sync()
    stages, one_in = "words: {type: word_frequency}", max(1, CORES // 2)
    (ours,) = race(bench.pipeline("dataset", stages, folder), rounds=2, warms_up=False)
    some = some_of(folder, one_in)
    words = WORDS.format("replace(text, chr(10), ' ')", f"read_parquet('{some}/*')")
    query = f"SELECT word, count(*) AS n FROM ({words}) GROUP BY word ORDER BY n DESC LIMIT 20"
    checked, peer = race(
        bench.pipeline("dataset", stages, some), duckdb(query), rounds=1, warms_up=False
    )
    top = checked.results[0]["results"]["words"]["top"]
    expect("the top", [[row["word"], row["count"]] for row in top], peer.results[0])
    rate, peer_rate = gigabytes / ours.median, gigabytes / one_in / peer.median
    job = f"`word_frequency`, {gigabytes:.1f} GB of text as Snappy Parquet"
    figures = f"{rate:.2f} GB/s", f"DuckDB: {peer_rate:.3f} GB/s", f"{rate / peer_rate:.1f}"
    yield Row(job, *figures, "≥ 20 GB/s", rate >= 20) if CORES >= 16 else Row(job, *figures)


def counting(bench: Bench) -> Iterator[Row]:
    """Row groups of 10,000 pages give both peers work for every core."""
    table = pages(bench, CORES + 8)
    for codec in ("snappy", "zstd"):
        many, one, whole = (bench.scratch / f"{codec}-{name}" for name in ("many", "one", "whole"))
        paths = save(table, many, 4 * CORES, codec, 10_000)
        save(table, one, 1, codec, 10_000)
        save(table, whole, 1, codec, len(table))
        ours, of_one, of_whole, library = race(
            *(
                bench.pipeline("dataset", COUNT, path, "--device", "cpu")
                for path in (many, one, whole)
            ),
            [bench.programs / "headrace_parquet_read", str(CORES), "text", *paths],
            rounds=5,
        )
        (peer,) = race(duckdb(DUCKDB_COUNT.format(f"{many}/*")), rounds=1)
        counts = ours.results[0]["results"]["n"]
        size = int(library.outputs[0])
        expect("the bytes", counts["bytes"], size + len(table))
        expect("the words", counts["words"], peer.results[0][0][0])
        job = f"`word_count`, {size / 1e9:.1f} GB of text in {len(paths)} files, {codec}"
        yield rate_row(
            job, size / ours.median / 1e9, "libparquet alone", size / library.median / 1e9, 0.8
        )
        yield speed_up(job, ours, peer, 5)
        for name, runs in (("one file", of_one), ("one file of one row group", of_whole)):
            expect(name, runs.results[0]["results"]["n"], counts)
            yield time_row(f"The same as {name}", runs, f"{len(paths)} files", ours, 1.25)
        for folder in (many, one, whole):
            shutil.rmtree(folder)


def filtering(bench: Bench) -> Iterator[Row]:
    """DuckDB may write a file for each thread, in any order, which is its fastest way."""
    table = pages(bench, CORES + 8)
    ours_out, peer_out = bench.scratch / "ours", bench.scratch / "theirs"
    for codec, level in (("snappy", ""), ("zstd", ", compression_level 3")):
        folder = bench.scratch / codec
        save(table, folder, 4 * CORES, codec, 10_000)
        for rule in ("score >= 2", "score >= 4.75"):
            ours, peer = race(
                bench.pipeline(
                    "dataset",
                    f"f: {{type: filter, keep: {rule}}}, w: {{type: write}}",
                    folder,
                    "--out",
                    ours_out,
                ),
                duckdb(
                    f"COPY (FROM read_parquet('{folder}/*') WHERE {rule}) TO '{peer_out}' "
                    f"(format parquet, compression {codec}{level}, per_thread_output, overwrite)"
                ),
                rounds=3,
            )
            digest = "SELECT count(*), bit_xor(hash(rows)) FROM read_parquet('{}/*') AS rows"
            got, wanted = (
                output_of(duckdb(digest.format(out))) for out in (ours_out / "w", peer_out)
            )
            expect("the rows", got, wanted)
            own, other = (
                sum(path.stat().st_size for path in out.iterdir())
                for out in (ours_out / "w", peer_out)
            )
            job = (
                f"`filter` and `write`, {table.nbytes / 1e9:.1f} GB, {codec}, keeping "
                f"{json.loads(got)[0][0] / len(table):.0%} in {own / other:.2f} of DuckDB's bytes"
            )
            yield speed_up(job, ours, peer, 1)


def write_one_row_group(english: Path, path: Path) -> int:
    """Returns the number of its rows."""
    parts = []
    for number in range(4):
        lines = path.with_suffix(f".{number}.jsonl")
        write_pages(english, 200, False, lines)
        parts.append(pyarrow.json.read_json(lines))
        lines.unlink()
    pq.write_table(pa.concat_tables(parts), path)
    return sum(map(len, parts))


def memory(bench: Bench) -> Iterator[Row]:
    """Each file is one row group of 500 MB, which is twice the budget."""
    budget = 256
    folder = bench.scratch / "in"
    folder.mkdir()
    write = partial(write_one_row_group, bench.text("english").path)
    rows: list[int] = []
    for gigabytes in (1, 10):
        while (size := sum(path.stat().st_size for path in folder.iterdir())) < gigabytes * 1e9:
            with ProcessPoolExecutor(CORES) as pool:
                rows += pool.map(
                    write,
                    [folder / f"{len(rows) + n}.parquet" for n in range(min(CORES, 2 * gigabytes))],
                )
        for name, stages in (
            ("`word_count`", COUNT),
            ("`write` in parts", "w: {type: write, size: 256MB}"),
        ):
            out = bench.scratch / "out"
            runs, peak = with_peak(
                bench.pipeline(
                    "dataset",
                    f"d: {{type: summary}}, {stages.replace('}', ', input: source}')}",
                    folder,
                    "--memory",
                    f"{budget}MiB",
                    "--device",
                    "cpu",
                    "--out",
                    out,
                )
            )
            shutil.rmtree(out)
            expect("the rows", runs.results[0]["results"]["d"]["records"], sum(rows))
            yield Row(
                f"{name}, `--memory {budget}MiB`, {size / 1e9:.1f} GB of Parquet: peak resident",
                f"{peak:.0f} MiB, in {runs.median:.1f} s",
                target=f"≤ {budget + 96} MiB",
                met=peak <= budget + 96,
            )


def many_members(bench: Bench) -> Iterator[Row]:
    """`write` makes a member of each chunk, as bgzip and pzstd do."""
    files = CORES + 8
    folder = folder_of_pages(bench, files, 200, packs=False)
    for codec in ("gzip", "zstd"):
        many, one = bench.scratch / f"many-{codec}", bench.scratch / f"one-{codec}"
        for out, size in ((many, ""), (one, ", size: 1TB")):
            output_of(
                bench.pipeline(
                    "dataset",
                    f"w: {{type: write, compression: {codec}{size}}}",
                    folder,
                    "--out",
                    out,
                )
            )
        os.sync()
        of_one, of_many = race(
            *(
                bench.pipeline("dataset", COUNT, out / "w", "--device", "cpu")
                for out in (one, many)
            ),
            rounds=3,
        )
        expect("the counts", of_one.results[0]["results"], of_many.results[0]["results"])
        job = f"`word_count`, {files * FILE_BYTES / 1e9:.1f} GB of JSON Lines as one file, {codec}"
        yield time_row(job, of_one, f"{files} files", of_many, 1.25)
