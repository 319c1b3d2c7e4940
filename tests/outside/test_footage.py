"""`measure` beside ffmpeg's filters and OpenCV, and clips after a kill.

HEADRACE_FOOTAGE may name a folder of real videos, on which the measures are compared too.
"""

import csv
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from places import shell
from running import PROGRAM, headrace, run

REAL = (
    sorted(Path(os.environ["HEADRACE_FOOTAGE"]).iterdir())
    if "HEADRACE_FOOTAGE" in os.environ
    else []
)
MADE = "mandelbrot=s=200x120,noise=alls=12:allf=t,trim=0:2,fade=out:30:15,pad=256:160:20:10"


def rows_in(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def by_ffmpeg(path, filters):
    """The values that the filters give each frame, under the ends of their names."""
    graph = f"format=gray,blackframe=0:26,format=yuvj420p,{filters},metadata=print:file=-"
    printed = shell(
        'ffmpeg -v error -i "$1" -an -fps_mode passthrough -vf "$2" -f null -', path, graph
    )
    return [
        {name: float(value) for name, value in re.findall(r"\.(\w+)=(.*)", frame)}
        for frame in printed.split("frame:")[1:]
    ]


@pytest.mark.parametrize("path", ["made.mp4", *REAL], ids=str)
def test_the_measures_agree_with_their_peers(path):
    shell('ffmpeg -v error -f lavfi -i "$1" -g 10 -pix_fmt yuv420p made.mp4', MADE)
    run(
        {"m": {"type": "measure"}, "t": {"type": "table"}},
        path,
        "--out",
        "out",
        source={"type": "video"},
    )
    rows = rows_in("out/t/rows.csv")
    peers = by_ffmpeg(path, "signalstats,siti,cropdetect=limit=10:skip=0:reset=1")
    shell('ffmpeg -v error -i "$1" -an -fps_mode passthrough -pix_fmt gray -f rawvideo gray', path)
    frames = np.memmap("gray", np.uint8, "r").reshape(len(rows), int(rows[0]["height"]), -1)

    for row, peer, gray in zip(rows, peers, frames, strict=True):
        assert float(row["brightness"]) == pytest.approx(peer["YAVG"], rel=1e-5)
        assert float(row["motion"]) == pytest.approx(peer["YDIF"], rel=1e-5)
        # ffmpeg does not round the gradients, and prints its result with two decimals.
        assert float(row["detail"]) == pytest.approx(peer["si"], abs=0.02 + 0.005)
        gradient = np.hypot(*(cv2.Sobel(gray, cv2.CV_64F, x, 1 - x) for x in (0, 1)))
        assert float(row["detail"]) == pytest.approx(np.rint(gradient[1:-1, 1:-1]).std())
        assert int(100 * float(row["dark"]) + 1e-9) == peer["pblack"]
        assert float(row["sharpness"]) == pytest.approx(cv2.Laplacian(gray, cv2.CV_64F).var())
        box = [peer["x1"], peer["y1"], peer["x2"] + 1, peer["y2"] + 1]
        if row["left"]:
            assert [int(row[edge]) for edge in ("left", "top", "right", "bottom")] == box
        else:
            assert box[0] >= box[2] - 1 or box[1] >= box[3] - 1


def clips_in(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in Path(folder).glob("clips/*/*.mp4")
    }


def test_a_kill_leaves_no_half_clip_and_a_resume_makes_the_same_ones():
    shell("ffmpeg -v error -f lavfi -i testsrc2=s=320x180:d=20 -f lavfi -i sine=d=20 a.mp4")
    job = [
        "run",
        "video_dataset",
        "a.mp4",
        "--set",
        "stages.shots.max_length=1s",
        "--set",
        "stages.unique.method=exact",
        "--set",
        "stages.unique.on=shot",
    ]
    headrace(*job, "--out", "whole")
    assert len(clips_in("whole")) == 20

    with subprocess.Popen([PROGRAM, *job, "--out", "out", "--checkpoint", "0.1"]) as running:
        while len(list(Path("out").glob(".*/clips/*/*.mp4"))) < 8 and running.poll() is None:
            time.sleep(0.005)
        running.kill()
    assert running.returncode == -signal.SIGKILL
    assert not clips_in("out")
    headrace(*job, "--out", "out", "--resume")
    assert clips_in("out") == clips_in("whole")


def test_clean_photos_keeps_the_whole_copy_that_has_no_bars():
    shell("""mkdir in && cd in
        ffmpeg -v error -f lavfi -i mandelbrot=s=640x480 -frames:v 1 -q:v 2 whole.jpg
        ffmpeg -v error -i whole.jpg -vf pad=800:600:80:60 bars.jpg
        ffmpeg -v error -i whole.jpg -s 1280x960 -q:v 2 cut.jpg && truncate -s -2000 cut.jpg""")
    headrace("run", "clean_photos", "in", "--out", "out", code=3)
    assert [row["path"] for row in rows_in("out/manifest/rows.csv")] == ["in/whole.jpg"]
