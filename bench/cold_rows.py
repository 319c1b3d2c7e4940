"""Inputs that are not in the page cache, beside a plain parallel read of the same files."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from rows import Bench, Row, rate_row
from timing import output_of

RANGE = 32 << 20
BLOCK = 1 << 20
# Enough to keep a disk's queue full, however few cores there are.
READERS = 32


def evict(files: list[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            os.fdatasync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def read_plainly(files: list[Path]) -> None:
    ranges = iter([(path, at) for path in files for at in range(0, path.stat().st_size, RANGE)])

    def reader(_: int) -> None:
        room = bytearray(BLOCK)
        for path, start in ranges:
            with path.open("rb", buffering=0) as file:
                for at in range(start, start + RANGE, BLOCK):
                    if os.preadv(file.fileno(), [room], at) < BLOCK:
                        break

    with ThreadPoolExecutor(READERS) as pool:
        list(pool.map(reader, range(READERS)))


def cold_seconds(files: list[Path], action: Callable[[], object]) -> float:
    evict(files)
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def beside_a_plain_read(bench: Bench) -> Iterator[Row]:
    whole = bench.text("english").repeated(bench.scratch, 2e9).path
    for name, size, count in (
        ("one file of 2 GB", 0, 1),
        ("20 MB files", 20e6, 100),
        ("200 KB files", 2e5, 4000),
    ):
        folder = bench.scratch / str(count)
        folder.mkdir()
        files = [folder / str(number) for number in range(count)]
        with whole.open("rb") as source:
            for path in files:
                if size:
                    path.write_bytes(source.read(int(size)))
                else:
                    path.hardlink_to(whole)
        gigabytes = sum(path.stat().st_size for path in files) / 1e9
        count_words = partial(output_of, [bench.programs / "headrace", "run", "word_count", folder])
        rounds = [
            [cold_seconds(files, action) for action in (count_words, partial(read_plainly, files))]
            for _ in range(3)
        ]
        ours, plain = (
            gigabytes / statistics.median(seconds) for seconds in zip(*rounds, strict=True)
        )
        yield rate_row(f"`word_count` from disk, {name}", ours, "plain read", plain, 0.9)
