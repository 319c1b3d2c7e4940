"""What the stage `python` gives to a function, and what it takes back."""

import json
import os
import threading
from pathlib import Path

import numpy as np
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import headrace
from stages import config_of, corpus, lengths, pictures, rows_of, video


def test_what_it_returns_is_filtered_summarised_and_written():
    records = corpus(score=lambda i: i % 3)
    below = {
        "f": {"type": "filter", "keep": ["n > 30", "score > 0"]},
        "s": {"type": "summary", "by": "score", "of": "n"},
        "w": {"type": "write", "columns": "n"},
    }
    result = headrace.run(config_of(lengths, below=below), "in.jsonl", out="out", chunk_size=300)
    kept = [{**r, "n": len(r["text"])} for r in records if len(r["text"]) > 30 and r["score"]]
    assert list(map(json.loads, Path("out/w/in.jsonl").read_text().splitlines())) == kept
    sums = {group["score"]: group["n_sum"] for group in result.tables["s"]["groups"]}
    assert sums == {k: sum(r["n"] for r in kept if r["score"] == k) for k in (1, 2)}
    assert result.results["p"] == {"records": 1000}


@pytest.mark.parametrize("chunk_size", [1, 500, "1MiB"])
def test_batches_are_full_and_come_on_the_callers_thread(chunk_size):
    corpus()
    seen = []

    def note(batch):
        seen.append((batch.size, threading.current_thread()))

    above = {"f": {"type": "filter", "keep": "id % 4 == 0"}}
    headrace.run(config_of(note, above=above, batch=60), "in.jsonl", chunk_size=chunk_size)
    assert seen == [(size, threading.main_thread()) for size in (60, 60, 60, 60, 10)]


def test_a_class_is_made_once_and_a_file_may_import_its_neighbours():
    corpus()
    Path("code").mkdir()
    Path("code/helper_of_rate.py").write_text("made = []")
    Path("code/rate.py").write_text(
        "from helper_of_rate import made\n"
        "class Rate:\n"
        "    def __init__(self): made.append(self)\n"
        "    def __call__(self, batch): return {'made': [len(made)] * batch.size}\n"
    )
    Path("code/job.yaml").write_text(
        json.dumps(config_of("rate.py:Rate", below={"t": {"type": "table"}}, batch=10))
    )
    rows = headrace.run("code/job.yaml", "in.jsonl").tables["t"]["rows"]
    assert rows.columns == ["path", "line", "id", "made"]
    assert rows.to_dict()["made"] == [1] * 1000


def test_a_class_takes_its_settings_from_a_partial():
    corpus(3)
    Path("rate.py").write_text(
        "import functools\n"
        "class Rate:\n"
        "    def __init__(self, n): self.n = n\n"
        "    def __call__(self, batch): return {'n': [self.n] * batch.size}\n"
        "seven = functools.partial(Rate, 7)\n"
    )
    result = headrace.run(config_of("rate.py:seven", below={"t": {"type": "table"}}), "in.jsonl")
    assert result.tables["t"]["rows"].to_dict()["n"] == [7, 7, 7]


def test_each_kind_of_column_comes_in_its_own_form():
    corpus(
        4,
        real=lambda i: i / 2,
        gap=lambda i: None if i == 1 else i,
        flag=lambda i: i > 1,
        tag=lambda i: None if i == 1 else "é" * i,
        nested=lambda i: [i, {"a": i}],
        hash=lambda i: None if i == 1 else 2**63 + i,
    )
    kept = []
    names = ["text", "path", "line", "id", "real", "gap", "flag", "tag", "nested", "hash"]
    headrace.run(config_of(kept.append, columns=names), "in.jsonl")
    (batch,) = kept
    assert list(batch) == names and batch.size == 4
    assert isinstance(batch["text"], list) and batch["text"][1] == "wörd 1 wörd 1 "
    assert batch["path"] == ["in.jsonl"] * 4
    for name, expected in {
        "line": np.arange(1, 5),
        "id": np.arange(4),
        "real": np.arange(4) / 2,
        "gap": np.array([0, np.nan, 2, 3]),
        "flag": np.arange(4) > 1,
    }.items():
        np.testing.assert_array_equal(np.from_dlpack(batch[name]), expected, strict=True)
    assert batch["tag"] == ["", None, "éé", "ééé"] == pa.array(batch["tag"]).to_pylist()
    assert batch["nested"][2] == [2, {"a": 2}]
    assert batch["hash"] == [2**63, None, 2**63 + 2, 2**63 + 3]
    first, second = pa.array(batch["text"]), pa.array(batch.arrow("text"))
    assert first.buffers()[2].address == second.buffers()[2].address
    del batch, kept
    assert second.to_pylist()[0] == "wörd 0 "


def test_bytes_that_are_not_utf8_are_replaced_in_a_text_and_kept_in_a_path():
    name = os.fsdecode(b"caf\xe9.txt")
    Path(name).write_bytes(b"a\xffb\nplain\n")
    kept = []
    headrace.run(config_of(kept.append, source="text"), name)
    texts = pa.array(kept[0]["text"])
    texts.validate(full=True)
    assert kept[0]["text"] == ["a\ufffdb", "plain"] == texts.to_pylist()
    assert kept[0]["path"] == [name] * 2


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        (np.array([1, 2], "uint8"), [1, 2]),
        (np.array([0.5, np.nan], "float16"), [0.5, None]),
        (np.array([[1, 9], [2, 9]])[:, 0], [1, 2]),
        (np.array([True, False]), [True, False]),
        (np.array(["a", "é"]), ["a", "é"]),
        (np.ma.array([1, 2], mask=[0, 1]), [1, None]),
        ((None, "x"), [None, "x"]),
        ([np.float32(0.5), np.int64(3)], [0.5, 3]),
        ([np.str_("a"), np.True_], ["a", True]),
        (pa.array([1, None]), [1, None]),
        (pandas.Series([1, None], dtype="Int64"), [1, None]),
        (pandas.Series(["a", None]), ["a", None]),
        (np.array([[0.5, np.inf], [2, 3]], "float32"), [[0.5, None], [2, 3]]),
        ([[1, 2, 3], None], [[1, 2, 3], None]),
        ([np.ones(1), np.ones(0)], [[1], []]),
    ],
)
def test_it_may_return(returned, expected):
    corpus(2)
    assert rows_of(lambda batch: {"x": returned})["x"] == expected


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ([1, 2], "it returned an object of the type list, and not a mapping"),
        ({"x": [1]}, "the column 'x' that it returned has 1 values for 2 records"),
        ({"x": 5}, "is an object of the type int, and not a list or an array of 2 values"),
        ({"x": "ab"}, "is an object of the type str, and not a list"),
        ({"x": np.ones((2, 2, 2))}, r"has the shape \(2, 2, 2\)"),
        ({"x": [{}, {}]}, "has an object of the type dict for a record"),
        ({"x": [["a"], ["b"]]}, "has a list with an object of the type str for a record"),
        ({"x": np.ones(2, complex)}, "has an object of the type complex for a record"),
        ({"x": [2**70, 1]}, "a whole number has more than 64 bits"),
        ({1: [1, 2]}, "a column under 1, which is no name"),
        ({"x": ["a", "b"]}, '"x" must be a number for the stages below, but is the text "a"'),
        ({"x": [1, 2], "text": ["a", "b"]}, '"text", which is a column already.*"adds"'),
        ({"xx": [1, 2]}, r'reads "x", but the function returned \[xx\].*did you mean "xx"'),
    ],
)
@pytest.mark.parametrize("source", ["jsonl", "text"])
def test_a_wrong_answer_is_named(returned, message, source):
    corpus(2)
    below = {"f": {"type": "filter", "keep": "x > 0"}}
    with pytest.raises(headrace.RunError, match=message):
        headrace.run(config_of(lambda batch: returned, source, below=below), "in.jsonl")


def test_a_returned_name_hides_a_key_whatever_that_holds():
    corpus(3, score=lambda i: [5, "n/a", 1][i])
    below = {"f": {"type": "filter", "keep": "score > 3"}}
    result = headrace.run(
        config_of(lambda b: {"score": [9] * 3, "x": [0] * 3}, below=below), "in.jsonl"
    )
    assert result.results["f"]["kept"] == 3
    assert "returned [x], which no stage reads" in result.notes[0]


def test_a_batch_may_be_changed_and_returned():
    corpus(2)

    def shout(batch):
        texts = batch["text"]
        texts[:] = [texts[0].upper(), None]
        batch["loud"] = pa.array(texts)
        return batch

    assert rows_of(shout, adds=["loud", "text"])["loud"] == ["WÖRD 0 ", None]
    with pytest.raises(headrace.RunError, match='returned "text", which is a column already'):
        rows_of(shout)


def mask_the_second(batch):
    for index, number in enumerate(batch["id"]):
        if number == 1:
            batch["text"][index], batch["mail"][index], batch["id"][index] = "new", "<EMAIL>", 10
    return batch


@pytest.mark.parametrize("processes", [0, 1])
@pytest.mark.parametrize("name", ["in.jsonl", "in.parquet"])
def test_write_saves_the_keys_that_a_function_has_changed_in_place(name, processes):
    records = corpus(3, mail=lambda i: f"{i}@example.com")
    pq.write_table(pa.Table.from_pylist(records), "in.parquet")
    names = ["text", "mail", "id"]
    below = {"d": {"type": "dedup"}, "w": {"type": "write"}}
    config = config_of(
        mask_the_second,
        "dataset",
        None,
        below,
        columns=names,
        adds=names,
        batch=1,
        processes=processes,
    )
    assert headrace.run(config, name, out="out").notes == []
    records[1] = {"text": "new", "id": 10, "mail": "<EMAIL>"}
    if name == "in.parquet":
        assert pq.read_table("out/w/in.parquet").to_pylist() == records
    else:
        assert list(map(json.loads, Path("out/w/in.jsonl").read_text().splitlines())) == records


def test_a_key_that_a_function_reads_and_returns_must_be_in_adds():
    corpus(2)
    with pytest.raises(headrace.RunError, match='returned "id", which is a column already'):
        headrace.run(config_of(lambda batch: {"id": batch["id"] + 1}, columns="id"), "in.jsonl")


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_write_adds_no_key_for_a_new_column_in_adds(kind):
    records = corpus(2)
    pq.write_table(pa.Table.from_pylist(records), "in.parquet")
    below = {"w": {"type": "write", "format": "parquet"}}
    config = config_of(lambda b: {"v": np.ones((b.size, 3))}, "dataset", None, below, adds="v")
    with pytest.warns(UserWarning, match='computes "v", which no stage reads'):
        headrace.run(config, f"in.{kind}", out="out")
    assert pq.read_table("out/w/in.parquet").to_pylist() == records


def test_every_batch_must_return_the_same_columns():
    corpus(4)
    with pytest.raises(headrace.RunError, match=r"columns \[c2\], and for an earlier batch \[c0\]"):
        config = config_of(lambda b: {f"c{b['id'][0]}": b["id"]}, batch=2, columns="id")
        headrace.run(config, "in.jsonl")


def test_adds_checks_the_names_before_the_run_and_can_replace_the_text():
    corpus(3)
    with pytest.raises(headrace.UsageError, match='names "m", which is no column'):
        rows_of(lengths, columns="m", source="text", adds="n")
    with pytest.raises(headrace.RunError, match=r'returned \[n\], but "adds" has \[m\]'):
        rows_of(lengths, adds="m")

    def shout(batch):
        return {"text": [None, *(text.upper() for text in batch["text"][1:])]}

    config = config_of(shout, adds="text", below={"w": {"type": "write"}})
    headrace.run(config, "in.jsonl", out="out")
    written = list(map(json.loads, Path("out/w/in.jsonl").read_text().splitlines()))
    assert written[:2] == [{"text": "wörd 0 ", "id": 0}, {"text": "WÖRD 1 WÖRD 1 ", "id": 1}]


def test_a_chain_reads_the_columns_of_every_function_above_and_a_dedup_calls_none_again():
    records = corpus(300)
    calls = []

    def halves(batch):
        calls.append(batch.size)
        return {"half": batch["n"] / 2, "pair": np.stack([batch["n"], batch["id"]], 1)}

    below = {
        "q": {"type": "python", "function": halves, "columns": ["n", "id"]},
        "d": {"type": "dedup", "on": "n"},
        "t": {"type": "table", "columns": ["id", "n", "half", "pair"]},
    }
    rows = headrace.run(config_of(lengths, below=below), "in.jsonl").tables["t"]["rows"]
    firsts = {len(r["text"]): r["id"] for r in reversed(records)}
    assert sorted(rows, key=lambda row: row["n"]) == [
        {"id": i, "n": n, "half": n / 2, "pair": [n, i]} for n, i in sorted(firsts.items())
    ]
    assert sum(calls) == 300


@pytest.mark.parametrize("source", ["in.jsonl", "in.parquet"])
def test_vectors_go_to_ipca_and_to_parquet_as_float32(source):
    pq.write_table(pa.Table.from_pylist(corpus()), "in.parquet")
    vectors = (np.random.default_rng(1).normal(size=(1000, 5)) * [9, 5, 3, 1, 1]).astype("float32")
    below = {
        "w": {"type": "write", "format": "parquet", "columns": "v"},
        "t": {"type": "table"},
        "r": {"type": "rows", "column": "v", "length": 5},
        "pca": {"type": "ipca", "components": 2},
    }
    config = config_of(lambda b: {"v": vectors[b["id"]]}, "dataset", below=below, columns="id")
    result = headrace.run(config, source, out="out", tables="parquet", chunk_size=4000)
    singular = np.linalg.svd(vectors - vectors.mean(0), compute_uv=False)
    np.testing.assert_allclose(result.results["pca"]["singular_values"], singular[:2], rtol=1e-4)
    for path in ("out/w/in.parquet", "out/t/rows.parquet"):
        column = pq.read_table(path)["v"]
        assert column.type.value_type == pa.float32() and column.to_pylist() == vectors.tolist()
    with pytest.raises(headrace.RunError, match='"v" has 5 numbers, and not the "length" of 4'):
        headrace.run(config, source, overrides={"stages.r.length": 4}, out="other")


@pytest.mark.parametrize("tables", ["csv", "jsonl", "parquet"])
def test_a_table_of_vectors_is_read_back_from_a_finished_run(tables):
    corpus(3)
    vectors = np.array([[0.1, 2], [3, 4], [5, 6]], "float32")
    for _ in range(2):
        run = {"out": "out", "resume": True, "tables": tables}
        assert rows_of(lambda batch: {"v": vectors}, run=run)["v"] == vectors.tolist()


def test_rows_reads_the_lists_of_json():
    corpus(3, v=lambda i: [i, -1.5e2, 0.25])
    stages = {"r": {"type": "rows", "column": "v", "length": 3}, "w": {"type": "write"}}
    result = headrace.run({"source": {"type": "jsonl"}, "stages": stages}, "in.jsonl", out="out")
    (path,) = result.out.glob("w/*.npy")
    assert np.load(path).tolist() == [[i, -150, 0.25] for i in range(3)]


def test_pixels_are_rgb_and_the_frames_go_on_to_the_stages_below():
    expected = pictures(50)
    kept = []

    def brightness(batch):
        kept.append(batch)
        return {"level": batch["pixels"].mean(axis=(1, 2, 3))}

    below = {
        "f": {"type": "filter", "keep": "level > 127.5"},
        "w": {"type": "write", "format": "npy"},
    }
    config = config_of(brightness, "images", below=below, batch=16, in_order=True)
    headrace.run(config, "photos", out="out", chunk_size=1)
    assert [batch.size for batch in kept] == [16, 16, 16, 2]
    np.testing.assert_array_equal(
        np.concatenate([b["pixels"] for b in kept]), expected, strict=True
    )
    bright = expected[expected.mean(axis=(1, 2, 3)) > 127.5]
    np.testing.assert_array_equal(np.load("out/w/frames.npy"), bright)


def test_pictures_of_two_sizes_need_a_resize_or_batches_of_one():
    pictures(3)
    pictures(3, (20, 30))
    with pytest.raises(headrace.RunError, match=r"\(20, 30, 3\) in photos/20-0000.png.*resize"):
        headrace.run(config_of(print, "images", in_order=True), "photos")
    widths = rows_of(lambda b: {"w": [b["pixels"].shape[2]]}, "photos", source="images", batch=1)
    assert widths["w"] == [30] * 3 + [60] * 3


def test_shots_have_a_few_frames_each():
    video("a.mp4")
    small = {"type": "resize", "width": 32, "height": 24}
    stages = {"r": small, "w": {"type": "write", "format": "npy"}}
    headrace.run({"source": {"type": "video"}, "stages": stages}, "a.mp4", out="all")
    frames = np.load("all/w/frames.npy")
    kept = []
    above = {"s": {"type": "shots", "max_length": "1s"}}
    options = {"frames": 2, "width": 32, "height": 24, "columns": ["pixels", "first_frame"]}
    headrace.run(config_of(kept.append, "video", above, in_order=True, **options), "a.mp4")
    assert kept[0]["first_frame"].tolist() == [0, 25, 50, 75]
    np.testing.assert_array_equal(
        kept[0]["pixels"], frames[kept[0]["first_frame"][:, None] + [6, 18]]
    )


def test_rows_come_as_values():
    rows = np.arange(600, dtype="int16").reshape(100, 2, 3)
    np.save("a.npy", rows)
    above = {"f": {"type": "filter", "keep": "row % 3 > 0"}}
    found = rows_of(lambda b: {"s": b["values"][:, 1, 2]}, "a.npy", source="npy", above=above)
    assert found["s"] == rows[np.arange(100) % 3 > 0, 1, 2].tolist()
