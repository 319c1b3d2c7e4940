"""The chart of the README, drawn from the tables of docs/performance.md."""

from pathlib import Path

import matplotlib.pyplot as plt

from tables import row_in

# Each bar has a job, its peer, and the group and the text by which its row is found.
BARS = {
    ("small-machine", "On 2 cores"): [
        ("Quality rules, near duplicates and tokens", "datatrove", "recipe", "datatrove"),
        ("Exact duplicates", "DuckDB", "dedup", "`exact`"),
        ("Filtering Snappy Parquet, keeping 60%", "DuckDB", "parquet-filter", "snappy, keeping 60"),
        ("Filtering Snappy Parquet, keeping 5%", "DuckDB", "parquet-filter", "snappy, keeping 5%"),
        ("Checking footage for defects", "ffmpeg's filters", "check", "ffmpeg's filters"),
        ("Cutting clips, whole process", "ffmpeg", "clips", "`ultrafast`: whole process"),
        ("Loading video for PyTorch", "torchcodec", "loader", "torchcodec in workers"),
        ("Counting one file of 1 KB", "wc -l", "wc", "1 KB"),
    ],
    ("gpu-host", "On 16 cores"): [
        ("Tokenizing for GPT-2", "gigatoken", "tokens", "gigatoken"),
        ("Word frequencies of 8 GB", "DuckDB", "words", "--device cpu"),
    ],
    ("gpu-host", "On 16 cores and an H100"): [
        ("Word frequencies of 32 GB", "DuckDB", "goal-words", "--device auto"),
    ],
}


def draw(page: str, picture: Path) -> None:
    heights = [len(bars) for bars in BARS.values()]
    figure, panels = plt.subplots(
        len(BARS), sharex=True, height_ratios=heights, figsize=(9, 4.6), layout="constrained"
    )
    for axes, ((kind, title), bars) in zip(panels, BARS.items(), strict=True):
        ratios = [row_in(page, group, kind, text).ratio for _, _, group, text in bars]
        gains = [float(ratio.replace(",", "")) for ratio in ratios]
        colours = ["#2b6cb0" if gain >= 1 else "#c05621" for gain in gains]
        drawn = axes.barh(range(len(bars)), [gain - 1 for gain in gains], left=1, color=colours)
        axes.bar_label(drawn, [f"{ratio}×" for ratio in ratios], padding=3)
        axes.set_yticks(range(len(bars)), [f"{job}, against {peer}" for job, peer, *_ in bars])
        axes.set(xscale="log", xlim=(0.09, 1500), ylim=(len(bars) - 0.4, -0.6))
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.axvline(1, color="black", linewidth=0.8)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
    panels[-1].set_xticks([1, 10, 100], ["as fast", "10×", "100×"])
    panels[-1].set_xlabel("How many times as fast Headrace is")
    figure.savefig(picture, dpi=100)
    plt.close(figure)
