"""add and matmul, beside NumPy, PyTorch and the bus."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from pca_accuracy import Array, at_most
from pca_rows import seconds_on_gpu
from rows import CORES, DEVICES, Bench, Row, rate_row
from timing import Command, expect, output_of, race


def normal(seed: int, *shape: int) -> Array:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def written(bench: Bench, stage: str, a: Array, b: Array, *flags: str) -> Array:
    np.save(bench.scratch / "a.npy", a)
    np.save(bench.scratch / "b.npy", b)
    stages = f"it: {{type: {stage}, with: b.npy}}, w: {{type: write}}"
    out = bench.scratch / "out"
    output_of(bench.pipeline("npy", stages, bench.scratch / "a.npy", "--out", out, *flags))
    return np.array(np.load(out / "w/rows.npy"))


def accuracy(bench: Bench) -> Iterator[Row]:
    a, b = normal(1, 10_000_000), normal(2, 10_000_000)
    shapes = [(1, 1, 1), (3, 1023, 5), (1023, 3, 1023), (257, 511, 129), (1023, 1023, 1023)]
    errors = []
    for device in DEVICES:
        sums = written(bench, "add", a, b, "--device", device, "--memory", "32MiB")
        expect("10 million sums", sums.tobytes() == (a + b).tobytes(), True)
        for rows, inner, columns in shapes:
            left, right = normal(3, rows, inner), normal(4, inner, columns)
            exact = left.astype(float) @ right.astype(float)
            product = written(bench, "matmul", left, right, "--device", device)
            errors.append(float(np.linalg.norm(product - exact) / np.linalg.norm(exact)))
    yield Row("`add`, two files of 40 MB, `--memory 32MiB`", "equal", "NumPy", "", "equal", True)
    yield at_most("`matmul`, odd sizes up to 1,023: relative L2 error", max(errors), 1e-6)


def save_repeated(path: Path, part: Array, copies: int) -> Path:
    header = {"descr": "<f4", "fortran_order": False, "shape": (copies * len(part), part.shape[1])}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)  # type: ignore[no-untyped-call]
        file.writelines([part.tobytes()] * copies)
    return path


def seconds_on_cpu(work: Callable[[], object]) -> float:
    times = []
    for _ in range(6):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def bare_call(stage: str, device: str, a: Array, b: Array) -> float:
    """Its seconds, with the data in place and the output already allocated."""
    if device == "cpu" and stage == "matmul":
        out = a @ b
        return seconds_on_cpu(lambda: np.matmul(a, b, out=out))
    if device == "cpu":  # NumPy adds on one thread, so each core gets a share of the rows.
        shares = [np.array_split(array, CORES) for array in (a, b, a + b)]
        with ThreadPoolExecutor(CORES) as pool:
            return seconds_on_cpu(lambda: list(pool.map(np.add, *shares)))
    import torch

    call = getattr(torch, stage)
    left, right = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()
    out = call(left, right)
    return seconds_on_gpu(lambda: call(left, right, out=out))


def run(bench: Bench, stage: str, copies: int, device: str) -> Command:
    stages = f"it: {{type: {stage}, with: {stage}{copies if stage == 'add' else ''}.npy}}"
    return bench.pipeline("npy", stages, bench.scratch / f"a{copies}.npy", "--device", device)


def speed(bench: Bench) -> Iterator[Row]:
    """Rates count the bytes that are streamed in: for add, those of both arrays."""
    a, b = normal(1, 65_536, 1023), normal(2, 65_536, 1023)
    copies = 32 if "cuda" in DEVICES else 8
    for name, part in (("a", a), ("add", b)):
        for times in (1, copies):
            save_repeated(bench.scratch / f"{name}{times}.npy", part, times)
    np.save(bench.scratch / "matmul.npy", b[:1023])
    os.sync()
    for stage, right, streamed in (("add", b, 2 * a.nbytes), ("matmul", b[:1023], a.nbytes)):
        total = copies * getattr(np, stage)(a, right).sum(dtype=float)
        for device in DEVICES:
            short, long = race(*(run(bench, stage, n, device) for n in (1, copies)), rounds=3)
            found = long.results[0]["results"]["it"]["sum"]
            expect(f"the sum of {stage}", abs(found / total - 1) < 1e-4, True)
            library = "NumPy" if device == "cpu" else "PyTorch"
            limits = {library: streamed / 1e9 / bare_call(stage, device, a, right)}
            if device == "cuda":
                limits["pinned copy"] = bench.pinned_rate()
            slower = min(limits, key=limits.__getitem__)
            seconds = long.streaming - short.streaming
            rate = (copies - 1) * streamed / 1e9 / seconds
            job = f"`{stage} --device {device}`, rows of 1,023 floats, steady rate"
            yield rate_row(job, rate, slower, limits[slower], 0.8)
            yield Row(
                f"The same, {copies * streamed / 1e9:.1f} GB, whole process", f"{long.median:.2f} s"
            )
