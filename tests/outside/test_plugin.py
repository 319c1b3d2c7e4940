"""The sample plugin, built against the installed tree alone."""

import json
import shutil
from pathlib import Path

from places import TREE, without_the_checkout


def test_it_builds_conforms_and_runs():
    shutil.copytree(TREE, "tree")
    report = without_the_checkout("""
        cd tree/share/headrace/samples/plugin
        cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$OLDPWD/tree" >&2
        cmake --build build >&2
        build/conforms build/libbyte_share.so""")
    assert all(line.startswith("passed") or "skipped  Cuda" in line for line in report.splitlines())
    assert "passed   InShards" in report

    Path("in.txt").write_text("year 2024\n")
    run = "tree/bin/headrace run tree/share/headrace/samples/plugin/digits.yaml in.txt --json"
    assert json.loads(without_the_checkout(run))["results"]["digits"] == {"count": 4, "share": 0.4}
