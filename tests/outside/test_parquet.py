"""Parquet's types, its damage, and the library that reads it."""

import datetime
import decimal
import os
import random
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from places import shell
from running import headrace, lines_of, needs_a_gpu, records_in, run

COUNT = {"n": {"type": "document_stats"}}
TURNS = [[{"role": "user", "content": "Hi there"}, {"role": "bot", "content": "Hello"}], [], None]
TYPED = pa.table(
    {
        "text": pa.array(["a", "b b", "c"], pa.large_string()),
        "view": pa.array(["x", None, "z" * 20], pa.string_view()),
        "kind": pa.array(["p", "q", None]).dictionary_encode(),
        "small": pa.array([-1, None, 3], pa.int8()),
        "hash": pa.array([2**64 - 1, 0, 1], pa.uint64()),
        "ratio": pa.array([0.5, 1.25, None], pa.float32()),
        "when": pa.array([datetime.datetime(2020, 1, 2, 3, 4, 5, 600000), None, None]),
        "day": pa.array([datetime.date(2020, 1, 2), None, None]),
        "price": pa.array([decimal.Decimal("1.50"), None, None]),
        "blob": pa.array([b"\xff\x00", b"ok", None]),
        "meta": pa.array([{"source": "web", "n": 1}, None, {"source": None, "n": 3}]),
        "tags": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int32())),
        "messages": pa.array(TURNS),
        "nothing": pa.nulls(3),
    },
    metadata={"note": "mine"},
)


def documents_in(result):
    return result["results"]["n"]["documents"]


def test_a_copy_keeps_the_schema_the_types_and_the_codec():
    pq.write_table(TYPED, "in.parquet", compression="gzip")
    pq.write_table(TYPED[:0], "none.parquet")
    stages = {"f": {"type": "filter", "keep": "line != 2"}, "w": {"type": "write"}}
    run(stages, "in.parquet", "none.parquet", "--out", "out")
    given, copy = pq.read_table("in.parquet"), pq.read_table("out/w/in.parquet")
    assert copy.schema.equals(given.schema, check_metadata=True)
    assert copy.to_pylist() == given.to_pylist()[::2]
    assert pq.read_metadata("out/w/in.parquet").row_group(0).column(0).compression == "GZIP"
    assert pq.read_table("out/w/none.parquet").equals(given[:0])


def test_categories_keep_their_order_and_dropped_rows_leave_no_trace():
    levels = pd.Categorical(["high", "low", "mid"] * 100, ["low", "mid", "high"], ordered=True)
    for name in "ab":
        users = pd.Categorical([f"{name}-user-{n % 100}" for n in range(300)])
        frame = pd.DataFrame(
            {"level": levels, "user": users}, index=pd.Index([n * n for n in range(300)], name="i")
        )
        frame.to_parquet(f"{name}.parquet", row_group_size=70)
    stages = {
        "f": {"type": "filter", "keep": "user != 'a-user-99'"},
        "w": {"type": "write", "size": "1MB", "compression": "none", "columns": {"half": "i / 2"}},
    }
    run(stages, "a.parquet", "b.parquet", "--out", "out")
    copy = pd.read_parquet("out/w")
    assert list(copy["level"].cat.categories) == ["low", "mid", "high"]
    assert (copy["user"].nunique(), copy.index.name, len(copy)) == (199, "i", 597)
    assert duckdb.sql("select count(*) from 'out/w/*.parquet' where level = 'mid'").fetchall() == [
        (199,)
    ]
    assert b"a-user-99" not in Path("out/w/part-00000.parquet").read_bytes()


def test_a_long_decimal_keeps_its_digits():
    digits = "12345678901234567890.123456789"
    pq.write_table(pa.table({"n": [decimal.Decimal(digits)]}), "in.parquet")
    run({"w": {"type": "write", "format": "csv"}}, "in.parquet", "--out", "out")
    assert Path("out/w/in.csv").read_text() == f"n\n{digits}\n"


def test_values_of_every_type_as_json_and_as_columns():
    pq.write_table(TYPED, "in.parquet")
    assert records_in("in.parquet")[0] == {
        **TYPED.to_pylist()[0],
        "when": "2020-01-02 03:04:05.6",
        "day": "2020-01-02",
        "price": 1.5,
        "blob": "/wA=",
        "tags": {"k": 1},
    }
    columns = ["meta.source", "tags.k", "len(messages)", "price * 2", "kind"]
    run(
        {"t": {"type": "table", "columns": columns}},
        "in.parquet",
        "--out",
        "o",
        "--tables",
        "parquet",
    )
    assert [tuple(row.values()) for row in pq.read_table("o/t/rows.parquet").to_pylist()] == [
        ("web", 1, 2, 3.0, "p"),
        (None, None, 0, None, "q"),
        (None, None, None, None, None),
    ]


def test_a_field_in_a_list_and_a_nested_value_that_is_masked():
    pq.write_table(TYPED[:2], "in.parquet")
    texts = {"t": {"type": "table", "columns": "text"}}
    source = {"field": ["messages[].content", "text"]}
    run(texts, "in.parquet", "--out", "o", "--tables", "jsonl", source=source)
    assert lines_of("o/t/rows.jsonl") == [{"text": "Hi there\nHello\na"}, {"text": "b b"}]
    masking = {"meta.source": "replace(meta.source, 'e', '*')", "small": "small * 1.5"}
    run(
        {"c": {"type": "compute", "columns": masking}, "w": {"type": "write"}},
        "in.parquet",
        "--out",
        "p",
    )
    copy = pq.read_table("p/w/in.parquet")
    assert copy.column_names == TYPED.column_names
    assert copy["meta"].to_pylist() == [{"source": "w*b", "n": 1}, None]
    assert copy["small"].to_pylist() == [-1.5, None]


def test_json_gets_the_one_schema_that_holds_all_its_records():
    first = '{"text": "a", "n": 1, "odd": 1, "list": []}\n' * 20000
    Path("a.jsonl").write_text(first)
    Path("b.jsonl").write_text(
        '{"text": "b", "n": 0.5, "odd": "x", "list": [{"k": 1}], "late": true}'
    )
    stages = {"w": {"type": "write", "format": "parquet"}}
    result = run(stages, "a.jsonl", "b.jsonl", "--out", "out", "--chunk-size", "64KiB")
    assert "saved odd as text" in result["run"]["notes"][0]
    assert pq.read_schema("out/w/a.parquet") == pq.read_schema("out/w/b.parquet")
    assert pq.read_table("out/w").to_pylist()[-2:] == [
        {"text": "a", "n": 1.0, "odd": "1", "list": [], "late": None},
        {"text": "b", "n": 0.5, "odd": "x", "list": [{"k": 1}], "late": True},
    ]


def large_table(rows=40000):
    rng = random.Random(2)
    texts = [rng.randbytes(rng.randrange(1200)).hex() for _ in range(rows)]
    return pa.table({"id": range(rows), "text": texts, "pair": [[n, n] for n in range(rows)]})


def test_one_row_group_is_shared_out_and_joined_ones_have_true_statistics():
    table = large_table()
    pq.write_table(table, "in.parquet", data_page_size=100_000, write_batch_size=50)
    stages = {"f": {"type": "filter", "keep": "id == line - 1"}, "w": {"type": "write"}}
    for shard in range(2):
        result = run(stages, "in.parquet", "--shard", f"{shard}/2", "--out", f"s{shard}")
        assert result["run"]["bytes"] == 20000  # No stage reads more than the line feed of a row.
    headrace("merge", "s0", "s1", "--out", "out")
    copy = pq.ParquetFile("out/w/in.parquet", page_checksum_verification=True)
    assert copy.read().equals(table)
    assert 1 < copy.num_row_groups < 5
    for group in range(copy.num_row_groups):
        ids = copy.read_row_group(group)["id"].to_pylist()
        statistics = copy.metadata.row_group(group).column(0).statistics
        assert (statistics.min, statistics.max, statistics.null_count) == (ids[0], ids[-1], 0)
    text = table["text"][39000].as_py()
    assert duckdb.sql(f"select id from 'out/w/in.parquet' where text = '{text}'").fetchall() == [
        (39000,)
    ]


def test_a_page_that_fails_its_checksum_costs_the_same_rows_at_any_chunk_size():
    style = {"use_dictionary": False, "data_page_size": 1, "write_batch_size": 100}
    pq.write_table(
        large_table(3000), "in.parquet", row_group_size=1000, write_page_checksum=True, **style
    )
    column = pq.read_metadata("in.parquet").row_group(1).column(1)
    data = bytearray(Path("in.parquet").read_bytes())
    data[column.data_page_offset + column.total_compressed_size * 55 // 100] ^= 1
    Path("in.parquet").write_bytes(data)
    for size in ("4KiB", "2MiB"):
        result = run(COUNT, "in.parquet", "--chunk-size", size, code=3)
        assert documents_in(result) == 2500
        error = result["inputs"][0]["error"]
        assert "lost the rows 1501 to 2000, in row group 2" in error
        assert '"text"' in error and "checksum" in error


@needs_a_gpu
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_gpu_reads_snappy_pages_and_their_damage_as_the_cpu_does(version):
    rng = random.Random(3)
    words = [rng.randbytes(rng.randrange(1, 6)).hex() for _ in range(2000)]
    rows = [
        {
            "text": " ".join(rng.choices(words, k=200)),
            "notes": [" ".join(rng.choices(words, k=50)), None] if n % 7 else None,
        }
        for n in range(6000)
    ]
    table = pa.Table.from_pylist(rows)
    pq.write_table(table, "in.parquet", row_group_size=2500, data_page_version=version)
    assert records_in("in.parquet", "--device", "cuda") == rows

    data = bytearray(Path("in.parquet").read_bytes())
    data[len(data) // 4 : len(data) // 4 + 100] = b"\xff" * 100
    Path("in.parquet").write_bytes(data)
    stages = {"words": {"type": "word_frequency"}}
    cpu, gpu = (run(stages, "in.parquet", "--device", each, code=3) for each in ("cpu", "cuda"))
    assert "not valid Snappy" in gpu["inputs"][0]["error"]
    assert (gpu["inputs"], gpu["results"]) == (cpu["inputs"], cpu["results"])


def test_bad_files_are_named_and_the_run_goes_on():
    Path("d").mkdir()
    pq.write_table(pa.table({"text": ["a", None], "score": [1, 2]}), "d/1.parquet")
    pq.write_table(pa.table({"content": ["b"], "score": [1]}), "d/2.parquet")
    pq.write_table(pa.table({"text": ["c"]}), "d/3.parquet")
    whole = Path("d/1.parquet").read_bytes()
    Path("d/4.parquet").write_bytes(whole[:-20])
    Path("d/5.parquet").write_bytes(whole[:-200] + b"\xff" * 192 + whole[-8:])
    Path("d/6.parquet").write_text("<html>Not found</html>")
    result = run({"f": {"type": "filter", "keep": "score > 0"}, **COUNT}, "d", code=3)
    assert documents_in(result) == 1
    parts = ["line 2 has no string", 'no column "text"; it has "content"', 'no column "score"']
    parts += ["is cut short", "damaged footer", "its download may have failed"]
    for part, given in zip(parts, result["inputs"], strict=True):
        assert part in given["error"]
    assert "--set source.field=NAME" in run(COUNT, "d/2.parquet", code=2)


def test_files_whose_columns_differ_start_a_new_part():
    pq.write_table(pa.table({"text": ["a"], "n": [1]}), "1.parquet")
    pq.write_table(
        pa.table({"text": pa.array(["b"], pa.large_string()), "n": [2]}),
        "2.parquet",
        compression="zstd",
    )
    pq.write_table(pa.table({"text": ["c"], "n": ["x"]}), "3.parquet")
    result = run({"w": {"type": "write", "size": "1MB"}}, "*.parquet", "--out", "out")
    assert (
        '3.parquet has other columns than 2.parquet: "n" (BYTE_ARRAY' in result["run"]["notes"][0]
    )
    assert pq.read_table("out/w/part-00000.parquet")["n"].to_pylist() == [1, 2]
    assert pq.read_table("out/w/part-00001.parquet")["n"].to_pylist() == ["x"]


def test_a_page_past_the_budget_names_one_that_would_do():
    pq.write_table(
        large_table(),
        "in.parquet",
        data_page_size=1 << 30,
        max_rows_per_page=1 << 20,
        use_dictionary=False,
    )
    error = run(COUNT, "in.parquet", "--memory", "64MiB", code=3)["inputs"][0]["error"]
    assert documents_in(run(COUNT, "in.parquet", "--memory", error.split()[-1])) == 40000


@pytest.mark.parametrize("order", ["own(); theirs(); own()", "theirs(); own(); theirs()"])
def test_python_may_have_another_pyarrow_loaded(order):
    pq.write_table(TYPED, "in.parquet")
    program = f"""
def own():
    import headrace
    result = headrace.run("word_frequency", "in.parquet", out="o", tables="parquet", overwrite=True)
    assert result.results["words"]["total"] == 4
def theirs():
    import pyarrow.parquet
    assert pyarrow.parquet.read_table("in.parquet").num_rows == 3
{order}
print(open("/proc/self/maps").read())"""
    maps = shell('"$1" -c "$2"', sys.executable, program)
    assert "libheadrace_parquet.so" in maps and "libparquet.so" in maps


def plain(value):
    """A value of pyarrow's as Headrace spells it in JSON."""
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [plain(inner) for inner in value]
    if isinstance(value, bytes):
        return value.decode()
    return str(value) if isinstance(value, datetime.datetime) else value


@pytest.mark.skipif(
    "HEADRACE_PARQUET_FILES" not in os.environ, reason="HEADRACE_PARQUET_FILES is not set"
)
def test_a_folder_of_other_writers_files_gives_the_values_of_pyarrow():
    paths = sorted(Path(os.environ["HEADRACE_PARQUET_FILES"]).glob("*.parquet"))
    assert paths
    for path in paths:
        wanted = pq.read_table(path)
        assert records_in(path) == plain(wanted.to_pylist()), path
        run({"w": {"type": "write"}}, path, "--out", "copy", "--overwrite")
        assert pq.read_table(Path("copy/w", path.name)).equals(wanted), path
