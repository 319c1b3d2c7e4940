"""Runs the built program on a config that is given as Python values."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from places import BUILD

PROGRAM = BUILD / "bin/headrace"

needs_a_gpu = pytest.mark.skipif(
    not shutil.which("nvidia-smi") and "HEADRACE_REQUIRE_GPU" not in os.environ,
    reason="needs a GPU",
)


def run(stages, *arguments, source=None, code=0):
    """Returns the JSON result, or the messages if the run is refused or fails."""
    config = {"source": {"type": "dataset", **(source or {})}, "stages": stages}
    Path("job.yaml").write_text(json.dumps(config))
    return headrace("run", "job.yaml", *arguments, code=code)


def headrace(*arguments, code=0):
    ended = subprocess.run(
        [PROGRAM, *map(str, arguments), "--json"], capture_output=True, text=True
    )
    assert ended.returncode == code, ended.stderr
    return json.loads(ended.stdout) if code in (0, 3) else ended.stderr


def lines_of(*paths):
    return [json.loads(line) for path in paths for line in Path(path).read_bytes().splitlines()]


def records_in(*arguments, source=None, code=0):
    """The records that the source gives, as `write` saves them in JSON Lines."""
    stages = {"w": {"type": "write", "format": "jsonl", "size": "1GB", "compression": "none"}}
    run(stages, *arguments, "--out", "seen", "--overwrite", source=source, code=code)
    return lines_of(*Path("seen/w").glob("part-*"))
