"""From web text to tokens: `quality`, `tokenize` and `classify`, beside their peers."""

import html
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from dedup_rows import PAGE_WORDS, corpus, cpu_seconds_so_far, some_of
from rows import CORES, DEVICES, Bench, Row, time_row
from timing import Command, Runs, expect, output_of, race

HERE = Path(__file__).resolve().parent
GPT2 = HERE.parent / "build/tokenizers/gpt2/tokenizer.json"
TO_TOKENS = (
    f"t: {{type: tokenize, tokenizer: {GPT2}, end_token: <|endoftext|>}},"
    " w: {type: write, format: megatron}"
)
HAS_GPU = "cuda" in DEVICES


def web_pages(bench: Bench) -> list[str]:
    """Those of `--pages`, or else the text of the English pages of the Debian handbook."""
    if bench.pages is not None:
        return [json.loads(line)["text"] for line in bench.pages.read_bytes().splitlines()]
    paths = sorted(Path("/usr/share/doc/debian-handbook/html/en-US").glob("*.html"))
    blocks = (re.sub(r"</div>", "\n", " ".join(path.read_text().split())) for path in paths)
    return [html.unescape(re.sub(r"<[^>]*>", "", block)) for block in blocks]


def with_cpu_seconds(command: Command, rounds: int) -> tuple[Runs, float]:
    before = cpu_seconds_so_far()
    (runs,) = race(command, rounds=rounds, warms_up=False)
    return runs, (cpu_seconds_so_far() - before) / rounds


def speed_row(job: str, rate: float, peer: str, peer_rate: float, least: float) -> Row:
    """The rates are in MB a second."""
    figures = f"{rate:,.0f} MB/s", f"{peer}: {peer_rate:,.{2 if peer_rate < 10 else 0}f} MB/s"
    return Row(job, *figures, f"{rate / peer_rate:,.2f}", f"≥ {least}", rate >= least * peer_rate)


def quality(bench: Bench) -> Iterator[Row]:
    """The stage keeps nothing between documents, so the pages are repeated. Each copy is a frame
    of its own, so that zstd gains nothing by that."""
    pages = web_pages(bench)
    once = bench.scratch / "once.jsonl"
    once.write_text(
        "".join(json.dumps({"text": page}, ensure_ascii=False) + "\n" for page in pages)
    )
    plain, size = bench.scratch / "plain.jsonl", once.stat().st_size
    plain.write_bytes(once.read_bytes() * (copies := 30_000_000 * CORES // size))
    stage = "q: {type: quality}"
    runs, seconds = with_cpu_seconds(bench.pipeline("jsonl", stage, plain, "--device", "cpu"), 3)
    kept = runs.results[0]["results"]["q"]["kept"] // copies
    rate = copies * sum(len(page.encode()) for page in pages) / 1e6 / seconds
    yield Row(
        "`quality` on the CPU", f"{rate:.0f} MB of text a CPU-second", "", "", "≥ 50", rate >= 50
    )
    if not HAS_GPU:
        return
    output_of(["zstd", "-q", "--rm", once])
    folder = bench.scratch / "packed"
    folder.mkdir()
    copies = 250_000_000 // size
    for part in range(64):
        (folder / f"{part}.jsonl.zst").write_bytes(
            once.with_suffix(".jsonl.zst").read_bytes() * copies
        )
    gigabytes = 64 * copies * size / 1e9
    reading, *timed = race(
        bench.pipeline("jsonl", "n: {type: filter, min_chars: 0}", folder, "--device", "cpu"),
        *(bench.pipeline("jsonl", stage, folder, "--device", each) for each in ("auto", "cuda")),
        rounds=3,
        warms_up=False,
    )
    for device, runs in zip(("auto", "cuda"), timed, strict=True):
        expect("the kept pages", runs.results[0]["results"]["q"]["kept"], 64 * copies * kept)
        job = f"`quality --device {device}`, {gigabytes:.0f} GB as `.jsonl.zst`"
        yield speed_row(
            job,
            1000 * gigabytes / runs.median,
            "only reading it",
            1000 * gigabytes / reading.median,
            0.75,
        )


def tokens(bench: Bench) -> Iterator[Row]:
    """gigatoken keeps its ids in memory, where Headrace also writes them."""
    folder, gigabytes = corpus(bench, "jsonl", 160_000 * min(CORES, 8), PAGE_WORDS)
    program = (
        "import awkward, gigatoken, glob, sys;"
        " files = gigatoken.JsonlFileSource(glob.glob(sys.argv[2] + '/*'));"
        " print(awkward.sum(awkward.num(gigatoken.Tokenizer(sys.argv[1]).encode_files(files))))"
    )
    ours, peer = race(
        bench.pipeline("jsonl", TO_TOKENS, folder, "--out", bench.scratch / "out"),
        [sys.executable, "-c", program, GPT2, folder],
        rounds=3,
        warms_up=False,
    )
    counts = ours.results[0]["results"]["t"]
    expect("the tokens", counts["tokens"] - counts["documents"], peer.results[0])
    job = f"`tokenize` for GPT-2 and `write`, {gigabytes:.1f} GB"
    yield speed_row(
        job, 1000 * gigabytes / ours.median, "gigatoken", 1000 * gigabytes / peer.median, 1
    )


def labels(bench: Bench) -> Iterator[Row]:
    """The models tell the handbook's languages apart, in the two usual shapes."""
    lines = bench.scratch / "train.txt"
    with lines.open("w") as file:
        for path in sorted(Path("/usr/share/doc/debian-handbook/html").glob("*/*.html"))[::4]:
            words = re.sub(r"<[^>]*>", "", path.read_text()).split()
            print(f"__label__{path.parent.name}", *words, file=file)
    folder, _ = corpus(bench, "lines", 160_000, PAGE_WORDS)
    text, stem = folder / "0.txt", bench.scratch / "model"
    megabytes = text.stat().st_size / 1e6
    training: Command = ["-input", lines, "-output", stem, "-thread", str(CORES), "-epoch", "2"]
    for job, options, ending in (
        ("runs of characters, pruned `.ftz`", "-dim 16 -minn 2 -maxn 4 -loss hs", ".ftz"),
        ("pairs of words, `.bin` of 100 floats a row", "-dim 100 -wordNgrams 2", ".bin"),
    ):
        output_of(["fasttext", "supervised", *training, *options.split()])
        if ending == ".ftz":
            output_of(["fasttext", "quantize", *training, "-cutoff", "50000", "-qnorm"])
        model = stem.with_suffix(ending)
        ours, peer = race(
            bench.pipeline(
                "text", f"c: {{type: classify, model: {model}}}", text, "--threads", "1"
            ),
            ["fasttext", "predict", model, text],
            rounds=3,
            warms_up=False,
        )
        found = peer.outputs[0].replace("__label__", "").split()
        expect(
            "the labels",
            ours.results[0]["results"]["c"]["labels"],
            {label: found.count(label) for label in set(found)},
        )
        yield speed_row(
            f"`classify` on one thread, {job}",
            megabytes / ours.median,
            "fastText",
            megabytes / peer.median,
            1,
        )


def recipe(bench: Bench) -> Iterator[Row]:
    """The corpus is drawn from the pages that are mostly prose. datatrove gets a small one."""
    words = bench.scratch / "words.txt"
    prose = (
        page for page in web_pages(bench) if len(re.findall(r"[^a-zA-Z ]", page)) < len(page) / 25
    )
    words.write_text(re.sub(r"[{}]|(?i:lorem)", "", " ".join(prose)))
    folder, gigabytes = corpus(
        bench, "pages", 3_840_000 if HAS_GPU else 160_000, PAGE_WORDS, words, 8 * CORES, packs=True
    )
    stages = "q: {type: quality}, u: {type: dedup, method: near}, " + TO_TOKENS
    out = ("--out", bench.scratch / "out")
    (plain,) = race(
        bench.pipeline("jsonl", stages, folder, *out), rounds=2, warms_up=False, emptied=out[1]
    )
    one_in = 8 if HAS_GPU else 1
    (with_language,) = race(
        bench.pipeline("jsonl", "l: {type: language}, " + stages, some_of(folder, one_in), *out),
        rounds=1,
        warms_up=False,
        emptied=out[1],
    )
    results = plain.results[0]["results"]
    kept = results["t"]["documents"] / results["q"]["documents"]
    expect(f"the share of {kept:.2f} that is kept", 0.4 < kept < 0.95, True)
    job = f"`quality`, `near` and tokens, {gigabytes:.1f} GB as `.jsonl.zst`, {kept:.0%} kept"
    rate = 1000 * gigabytes / plain.median
    if HAS_GPU:
        yield Row(job, f"{rate:,.0f} MB/s", "", "", "≥ 1,000 MB/s", rate >= 1000)
    else:
        small, small_gigabytes = corpus(bench, "pages", 6400, PAGE_WORDS, words, packs=True)
        (peer,) = race(
            [
                sys.executable,
                HERE / "datatrove_recipe.py",
                small,
                GPT2,
                bench.scratch / "peer",
                str(CORES),
            ],
            rounds=1,
            warms_up=False,
        )
        yield speed_row(job, rate, "datatrove", 1000 * small_gigabytes / peer.median, 150)
    gigabytes /= one_in
    job = f"The same behind `language`, {gigabytes:.1f} GB"
    yield Row(job, f"{1000 * gigabytes / with_language.median:,.0f} MB/s")


def unicode_words(bench: Bench) -> Iterator[Row]:
    """The web pages have the quotation marks and accents that English really has."""
    text = bench.scratch / "pages.txt"
    once = "\n".join(web_pages(bench)).encode() + b"\n"
    text.write_bytes(once * (250_000_000 * CORES // len(once)))
    stage = "w: {{type: word_frequency, strip_punctuation: true, {}}}"
    for device in DEVICES:
        ours, before = race(
            *(
                bench.pipeline("text", stage.format(each), text, "--device", device)
                for each in ("split: unicode", "lowercase: true")
            ),
            rounds=3,
            warms_up=False,
        )
        expect(
            "the top words",
            ours.results[0]["results"]["w"]["top"][:3],
            before.results[0]["results"]["w"]["top"][:3],
        )
        yield time_row(
            f"`split: unicode` on English, `--device {device}`", ours, "`lowercase`", before, 1.1
        )
