"""The inputs, made from Debian's packages, and their right values."""

import gzip
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")
HANDBOOK = Path("/usr/share/doc/debian-handbook/html")
CLIPS = Path("/usr/share/doc/opencv-doc/examples/data")
WORD = re.compile("[^\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u2060\u3000]+")

Counts = dict[str, int]


def count_words(data: bytes) -> Counts:
    """The counting rule by way of Python's own UTF-8 decoder."""
    return {
        "lines": data.count(b"\n"),
        "words": WORD.subn("", data.decode(errors="replace"))[1],
        "chars": len(data.decode(errors="ignore")),
        "bytes": len(data),
    }


def installed(path: Path) -> Path:
    if not path.exists():
        sys.exit(f"{path} is missing; `scripts/setup bench` installs it")
    return path


def sample_clip(folder: Path, name: str) -> Path:
    """A copy in `folder` serves on a machine that lacks the package."""
    copy = folder / f"{name}.avi"
    return copy if copy.exists() else installed(CLIPS / copy.name)


def english() -> bytes:
    return gzip.decompress(installed(GCIDE).read_bytes()) + b"\n"


def handbook() -> bytes:
    pages = sorted(installed(HANDBOOK).glob("*/*.html"))
    return b"".join(page.read_bytes() for page in pages) + b"\n"


def multilingual() -> bytes:
    """The handbook is mostly markup and English. This keeps only its translated prose."""
    prose = re.sub(rb"<[^>]*>", b"", handbook())
    lines = (line.strip() for line in prose.split(b"\n"))
    return b"".join(line + b"\n" for line in lines if len(re.findall(rb"[\xc3-\xf4]", line)) > 2)


RECIPES: dict[str, Callable[[], bytes]] = {
    "english": english,
    "handbook": handbook,
    "multilingual": multilingual,
}


@dataclass(frozen=True)
class Corpus:
    path: Path
    counts: Counts


class Text:
    """A text of some megabytes that ends in a line feed, and larger inputs made from it."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.path = folder / f"{name}.txt"
        if not self.path.exists():
            self.path.write_bytes(RECIPES[name]())
        self.data = self.path.read_bytes()

    @cached_property
    def counts(self) -> Counts:
        return count_words(self.data)

    @cached_property
    def histogram(self) -> list[int]:
        return [self.data.count(value) for value in range(256)]

    def repeated(self, folder: Path, size: float) -> Corpus:
        copies = -int(-size // len(self.data))
        path = folder / f"{self.name}-{copies}.txt"
        with path.open("wb") as file:
            for _ in range(copies):
                file.write(self.data)
            os.fsync(file.fileno())  # Writing back must not run beside the timing.
        return Corpus(path, {name: count * copies for name, count in self.counts.items()})

    def start(self, folder: Path, size: int) -> Corpus:
        path = folder / f"{self.name}-start.txt"
        path.write_bytes(self.data[:size])
        return Corpus(path, count_words(self.data[:size]))

    def scattered(self, folder: Path, files: int) -> Corpus:
        """Files of 200 to 2,000 bytes, a thousand to a folder."""
        totals = dict.fromkeys(self.counts, 0)
        for number in range(files):
            start = number * 1009 % (len(self.data) - 2000)
            part = self.data[start : start + 200 + number * 7919 % 1801]
            path = folder / "small" / str(number // 1000) / f"{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(part)
            totals = {name: totals[name] + count for name, count in count_words(part).items()}
        os.sync()
        return Corpus(folder / "small", totals)
