#!/usr/bin/env python3
"""Draws a stretch of a trace as a picture, for the docs. It needs Matplotlib."""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("start", type=float, help="in milliseconds")
    parser.add_argument("end", type=float)
    arguments = parser.parse_args()

    events = json.loads(arguments.trace.read_text())["traceEvents"]
    tracks = {each["tid"]: each["args"]["name"] for each in events if each["name"] == "thread_name"}
    steps: dict[str, dict[int, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for each in events:
        if each["ph"] == "X":
            steps[each["name"]][each["tid"]].append((each["ts"] / 1e3, each["dur"] / 1e3))

    figure, axes = plt.subplots(figsize=(11, 1.2 + 0.125 * len(tracks)), layout="constrained")
    rows = list(tracks)
    for colour, (name, by_track) in enumerate(steps.items()):
        for number, (track, spans) in enumerate(by_track.items()):
            label = "" if number else name
            axes.broken_barh(spans, (rows.index(track) - 0.4, 0.8), fc=f"C{colour}", label=label)
    axes.set_yticks(range(len(rows)), list(tracks.values()), fontsize=7)
    axes.set(xlim=(arguments.start, arguments.end), ylim=(len(rows), -1), xlabel="milliseconds")
    figure.legend(loc="outside upper center", ncols=len(steps), frameon=False)
    figure.savefig(arguments.picture, dpi=100)


if __name__ == "__main__":
    main()
