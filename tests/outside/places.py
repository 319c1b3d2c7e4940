"""Where things are, and running commands."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["HEADRACE_BUILD"])
TREE = BUILD / "outside/tree"
SAMPLES = TREE / "share/headrace/samples"
TEST_PLUGIN = BUILD / "lib/libtest_plugin.so"


def shell(script, *arguments, code=0):
    """Returns its standard output."""
    ended = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script, "-", *map(str, arguments)],
        capture_output=True,
        text=True,
    )
    assert ended.returncode == code, ended.stdout + ended.stderr
    return ended.stdout


def without_the_checkout(script, *arguments):
    """As shell(), where the checkout and its build are empty folders."""
    hide = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
    return shell(
        'unshare --map-root-user --mount sh -c "$@"',
        *(hide, "-", ROOT, ROOT if BUILD.is_relative_to(ROOT) else BUILD),
        *("bash", "-euo", "pipefail", "-c", script, "-", *arguments),
    )


def require_only_loopback():
    addresses = shell("ip -oneline address").splitlines()
    assert {line.split()[1] for line in addresses} == {"lo"}, "run this through pytest.sh"
