"""How a run with a Python stage fails, and when it can be resumed."""

import functools
import signal
from pathlib import Path

import numpy as np
import pytest

import headrace
from stages import config_of, corpus, lengths, rows_of


@pytest.mark.parametrize("kind", [ValueError, KeyboardInterrupt])
def test_an_exception_ends_the_run_which_can_be_resumed(kind):
    corpus()
    given = []

    def fragile(batch):
        given.append(batch.size)
        if len(given) == 7 and kind is KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)
        if len(given) == 7:
            raise ValueError("no good")
        return lengths(batch)

    run = {"out": "out", "resume": True, "chunk_size": 500}
    with pytest.raises(kind if kind is KeyboardInterrupt else headrace.RunError) as caught:
        rows_of(fragile, batch=100, in_order=True, run=run)
    if kind is ValueError:
        assert str(caught.value).startswith(
            'stage "p" failed on a batch of 100 records from in.jsonl: ValueError: no good'
        )
        assert 'in fragile\n    raise ValueError("no good")' in str(caught.value)
    assert len(given) == 7
    given.clear()
    resumed = rows_of(fragile, batch=200, in_order=True, run=run)
    assert resumed == rows_of(lengths)
    # Ctrl-C does not wait for the answers that are on their way.
    assert kind is KeyboardInterrupt or sum(given) < 450


def scaled(batch, by):
    return {"n": batch["id"] * by}


class Scaling:
    def __init__(self, by):
        self.by = by

    def __call__(self, batch):
        return scaled(batch, self.by)


def test_other_code_or_other_arguments_refuse_a_resume():
    corpus(3)
    run = {"out": "out", "resume": True}
    table = {"t": {"type": "table"}}

    def call(function, out):
        config = config_of(function, columns="id", below=table)
        return headrace.run(config, "in.jsonl", **run | {"out": out})

    call(functools.partial(scaled, by=2), "a")
    call(functools.partial(scaled, by=2), "a")
    with pytest.raises(headrace.UsageError, match="stages.p.function"):
        call(functools.partial(scaled, by=3), "a")
    call(eval("lambda batch: {'n': batch['id'] + 1}"), "b")
    with pytest.raises(headrace.UsageError, match="stages.p.function"):
        call(eval("lambda batch: {'n': batch['id'] + 2}"), "b")

    def closing_over(factor):
        return lambda batch: scaled(batch, factor)

    def typed(code):
        exec(code, names := {"__name__": "session"})
        return names["f"]

    for index, pair in enumerate(
        [
            [lambda batch: scaled(batch, 1), lambda batch: scaled(batch, 2)],
            [closing_over(1), closing_over(2)],
            [closing_over(np.ones(3)), closing_over(np.zeros(3))],
            [Scaling(1), Scaling(2)],
            [typed(f"def f(batch, k={k}): pass") for k in (1, 2)],
            [typed(f"K = {{'k': {k}}}\ndef f(batch): K") for k in (1, 2)],
            [typed(f"def g(): return {k}\ndef f(batch): g()") for k in (1, 2)],
        ]
    ):
        call(pair[0], f"c{index}")
        call(pair[0], f"c{index}")
        with pytest.raises(headrace.UsageError, match="stages.p.function"):
            call(pair[1], f"c{index}")


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("f.py", {}, "must be a file and a name in it"),
        ("none.py:f", {}, "none.py cannot be read"),
        ("f.py:h", {}, r"f.py has no 'h'; it defines \['Bare', 'g'\]"),
        ("f.py:Bare", {}, "give it a method __call__"),
        ("bad.py:f", {}, "ZeroDivisionError(?s:.*)bad.py.*line 1"),
        ("bad.py:f", {"processes": 2}, "ZeroDivisionError(?s:.*)bad.py.*line 1"),
        (lambda batch: None, {"processes": 1}, "cannot be sent to other processes"),
        ("f.py:g", {"columns": "pixels"}, 'reads the column "pixels"'),
        ("f.py:g", {"width": 5}, "only for shots"),
    ],
)
def test_a_function_that_cannot_be_had_is_refused_before_the_run(function, options, message):
    corpus(2)
    Path("f.py").write_text("class Bare: pass\ndef g(batch): pass\n")
    Path("bad.py").write_text("1 / 0\n")
    with pytest.raises(headrace.UsageError, match=message):
        headrace.run(config_of(function, "text", **options), "in.jsonl")
