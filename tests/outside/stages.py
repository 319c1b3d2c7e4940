"""What the tests of Python stages and of the loader share."""

import json
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np

import headrace


def corpus(count=1000, name="in.jsonl", **more):
    records = [
        {"text": f"wörd {i} " * (1 + i % 7), "id": i, **{k: make(i) for k, make in more.items()}}
        for i in range(count)
    ]
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return records


def lengths(batch):
    return {"n": [len(text) for text in batch["text"]]}


def config_of(function, source="jsonl", above=None, below=None, **options):
    stage = {"type": "python", "function": function, **options}
    return {"source": {"type": source}, "stages": {**(above or {}), "p": stage, **(below or {})}}


def rows_of(function, inputs="in.jsonl", columns=None, run=None, **options):
    table = {"type": "table", **({"columns": columns} if columns else {})}
    config = config_of(function, below={"t": table}, **options)
    return headrace.run(config, inputs, **(run or {})).tables["t"]["rows"].to_dict()


def video(path="a.mp4", source="testsrc2=s=160x90:r=25:d=4"):
    command = f"ffmpeg -v error -f lavfi -i {source} -g 10 -pix_fmt yuv420p {path}"
    subprocess.run(command.split(), check=True)
    return path


def pictures(count, size=(40, 60)):
    Path("photos").mkdir(exist_ok=True)
    random = np.random.default_rng(count)
    all_pixels = random.integers(256, size=(count, *size, 3), dtype="uint8")
    for index, pixels in enumerate(all_pixels):
        cv2.imwrite(f"photos/{size[0]}-{index:04}.png", pixels[..., ::-1])
    return all_pixels


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
