"""The Python package beside the command. It must be installed for the Python that runs this."""

import statistics
import sys
from collections.abc import Iterator

from rows import Bench, Row, time_row
from timing import Runs, expect, race

# Each timed call is the first of its process, so it loads its modules as the command does.
PROGRAM = """
import json, sys, time
import headrace, numpy
start = time.perf_counter()
result = headrace.run(sys.argv[1], sys.argv[2])
seconds = time.perf_counter() - start
plain = lambda value: value.tolist() if isinstance(value, numpy.ndarray) else list(value)
print(json.dumps({"seconds": seconds, "results": result.results}, default=plain))
"""


def beside_the_command(bench: Bench) -> Iterator[Row]:
    corpus = bench.text("english").repeated(bench.scratch, 2 * 10**9)
    for config, rounds in (("word_count", 31), ("text_profile", 15), ("word_frequency", 5)):
        ours, command = race(
            [sys.executable, "-c", PROGRAM, config, corpus.path],
            bench.run(config, corpus.path),
            rounds=rounds,
        )
        for got, wanted in zip(ours.results, command.results, strict=True):
            expect(config, got["results"], wanted["results"])
        calls = Runs([result["seconds"] for result in ours.results], [])
        yield time_row(f"`headrace.run` of `{config}`, 2 GB", calls, "the command", command, 1.05)
        start_up = statistics.median(ours.seconds) - calls.median
        yield Row("Starting and ending Python, with `headrace` and `numpy`", f"{start_up:.3f} s")
