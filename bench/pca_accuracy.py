"""How close ipca comes to exact PCA, on two clips from OpenCV's samples."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import IncrementalPCA

from corpora import sample_clip
from rows import DEVICES, Bench, Row
from timing import output_of
from video_rows import FFMPEG

Array = np.ndarray[Any, Any]

# The least captured variance for block and for ccipca, and the most error of block's eigenvalues.
TARGETS = {"vtest": (0.996, 0.93, 0.06), "Megamind": (0.9999, 0.97, 0.005)}


def gray_frames(clip: Path, width: int, height: int, scratch: Path) -> Array:
    raw = scratch / "gray.raw"
    gray = ["-fps_mode", "passthrough", "-s", f"{width}x{height}", "-pix_fmt", "gray"]
    output_of([*FFMPEG, "-i", clip, "-sws_flags", "area", *gray, "-f", "rawvideo", raw])
    return np.fromfile(raw, np.uint8).reshape(-1, height, width)


def save_y4m(path: Path, frames: Array, copies: int = 1, limited: bool = False) -> Path:
    levels = "LIMITED" if limited else "FULL"
    header = f"YUV4MPEG2 W{frames.shape[2]} H{frames.shape[1]} F25:1 Cmono XCOLORRANGE={levels}\n"
    body = b"".join(b"FRAME\n" + frame.tobytes() for frame in frames)
    with path.open("wb") as file:
        file.writelines([header.encode(), *[body] * copies])
    return path


def fit(bench: Bench, path: Path, device: str, options: str) -> tuple[Array, Array]:
    """The components and their variances. The model is left in the folder `fitted`."""
    out = bench.scratch / "fitted"
    stages = f"pca: {{type: ipca, {options}}}"
    result = output_of(bench.pipeline("video", stages, path, "--device", device, "--out", out))
    variances = json.loads(result)["results"]["pca"]["explained_variance"]
    return np.load(out / "pca/components.npy").astype(float), np.array(variances)


def fit_in_shards(bench: Bench, path: Path, shards: int, options: str) -> tuple[Array, Array]:
    folders = [bench.scratch / f"shard-{index}" for index in range(shards)]
    command = bench.pipeline("video", f"pca: {{type: ipca, {options}}}", path)
    for index, folder in enumerate(folders):
        output_of([*command, "--shard", f"{index}/{shards}", "--out", folder])
    out = bench.scratch / "merged"
    result = output_of([command[0], "merge", *folders, "--out", out, "--overwrite", "--json"])
    variances = json.loads(result)["results"]["pca"]["explained_variance"]
    return np.load(out / "pca/components.npy").astype(float), np.array(variances)


def plain_ccipca(rows: Array, count: int) -> Array:
    """The vectors of the recurrence, one sample at a time."""
    mean = np.zeros(rows.shape[1])
    vectors: list[Array] = []
    for n, row in enumerate(rows, 1):
        mean += (row - mean) / n
        u = row - mean
        before = u @ u
        for v in vectors:
            v[:] = (n - 1) / n * v + (u @ v) / np.linalg.norm(v) / n * u
            u -= (u @ v) / (v @ v) * v
        if len(vectors) < count and u @ u > 1e-10 * before:
            vectors.append(np.linalg.norm(u) / n * u)
    return np.array(sorted(vectors, key=lambda v: -float(v @ v)))


class Truth:
    def __init__(self, frames: Array) -> None:
        self.rows = frames.reshape(len(frames), -1).astype(float)
        self.centred = self.rows - self.rows.mean(0)
        self.squares = np.linalg.eigvalsh(self.centred @ self.centred.T)[::-1]

    def captured(self, components: Array) -> float:
        inside = self.centred @ np.linalg.qr(components.T)[0]
        return float((inside**2).sum() / self.squares[: len(components)].sum())

    def error(self, variances: Array) -> float:
        exact = self.squares[: len(variances)] / (len(self.rows) - 1)
        return float(np.abs(variances / exact - 1).max())


def at_most(job: str, figure: float, most: float, beside: str = "") -> Row:
    return Row(job, f"{figure:.1e}", beside, target=f"≤ {most}", met=figure <= most)


def at_least(job: str, figure: float, least: float, beside: str = "") -> Row:
    return Row(job, f"{figure:.6f}", beside, target=f"≥ {least}", met=figure >= least)


def split_into(folder: Path, frames: Array, size: int) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for first in range(0, len(frames), size):
        save_y4m(folder / f"{first}.y4m", frames[first : first + size])
    return folder


def block_rows(bench: Bench, name: str, frames: Array) -> Iterator[Row]:
    truth = Truth(frames)
    sizes = (25, 70, 400, len(frames))
    folders = [split_into(bench.scratch / f"in{size}", frames, size) for size in sizes]
    fits = [
        fit(bench, folder, device, f"components: {count}, batch: 64")
        for device in DEVICES
        for count in (8, 16)
        for folder in folders
    ]
    peers = [IncrementalPCA(count, batch_size=64).fit(truth.rows) for count in (8, 16)]
    captured = min(truth.captured(components) for components, _ in fits)
    beside = f"scikit-learn: {min(truth.captured(peer.components_) for peer in peers):.6f}"
    yield at_least(f"`block`, {name}: captured variance", captured, TARGETS[name][0], beside)
    error = max(truth.error(variances) for _, variances in fits)
    beside = f"scikit-learn: {max(truth.error(peer.explained_variance_) for peer in peers):.1e}"
    yield at_most(f"`block`, {name}: eigenvalue error", error, TARGETS[name][2], beside)

    merged = [
        fit_in_shards(bench, folder, shards, f"components: {count}, batch: 64")
        for shards in (1, 3, 16)
        for count in (8, 16)
        for folder in (folders[0], folders[-1])
    ]
    captured = min(truth.captured(components) for components, _ in merged)
    yield at_least(f"`block` in shards, {name}: captured variance", captured, TARGETS[name][0])
    error = max(truth.error(variances) for _, variances in merged)
    yield at_most(f"`block` in shards, {name}: eigenvalue error", error, TARGETS[name][2])

    on_cpu = fits[: len(fits) // len(DEVICES)]
    if len(DEVICES) > 1:
        pairs = zip(on_cpu, fits[len(on_cpu) :], strict=True)
        apart = max(np.abs(cuda / cpu - 1).max() for (_, cpu), (_, cuda) in pairs)
        yield at_most(f"`block`, {name}: eigenvalues on the GPU against the CPU", apart, 1e-4)

    few = Truth(frames[:32])
    folder = split_into(bench.scratch / "few", frames[:32], 13)
    errors = [
        few.error(fit(bench, folder, device, f"components: 16, batch: {batch}")[1])
        for device in DEVICES
        for batch in (5, 64)
    ]
    yield at_most(f"`block`, the first 32 frames of {name}: eigenvalue error", max(errors), 1e-5)


def ccipca_rows(bench: Bench, name: str, frames: Array) -> Iterator[Row]:
    truth = Truth(frames)
    path = save_y4m(bench.scratch / "whole.y4m", frames)
    captured, apart = [], []
    for count in (8, 16):
        plain = plain_ccipca(truth.rows, count)
        for device in DEVICES:
            components, variances = fit(bench, path, device, f"method: ccipca, components: {count}")
            captured.append(truth.captured(components))
            ours = components * (variances * np.sign((components * plain).sum(1)))[:, None]
            apart.append(max(np.linalg.norm(ours - plain, axis=1) / variances))
    yield at_least(f"`ccipca`, {name}: captured variance", min(captured), TARGETS[name][1])
    yield at_most(f"`ccipca`, {name}: against the plain recurrence", max(apart), 1e-4)


def projection_row(bench: Bench, name: str, frames: Array) -> Row:
    path = save_y4m(bench.scratch / "whole.y4m", frames)
    peer = IncrementalPCA()
    peer.components_, peer.explained_variance_ = fit(bench, path, "cpu", "components: 16")
    peer.mean_ = np.load(bench.scratch / "fitted/pca/mean.npy")
    out = bench.scratch / "scores"
    errors = []
    for whiten in (False, True):
        peer.whiten = whiten
        wanted = peer.transform(frames.reshape(len(frames), -1).astype(float))
        stages = f"p: {{type: project, model: fitted/pca, whiten: {whiten}}}, w: {{type: write}}"
        for device in DEVICES:
            output_of(bench.pipeline("video", stages, path, "--device", device, "--out", out))
            scores = np.load(out / "w/rows.npy")
            errors.append(float(np.linalg.norm(scores - wanted) / np.linalg.norm(wanted)))
    return at_most(f"`project`, {name}: against scikit-learn's `transform`", max(errors), 1e-5)


def accuracy(bench: Bench) -> Iterator[Row]:
    for name in TARGETS:
        frames = gray_frames(sample_clip(bench.texts, name), 192, 144, bench.scratch)
        yield from block_rows(bench, name, frames)
        yield from ccipca_rows(bench, name, frames)
        yield projection_row(bench, name, frames)
