"""The Python that has PyTorch, which `scripts/setup models` makes."""

from pathlib import Path

import pytest

from places import BUILD, ROOT, shell

TOOLS = ROOT / "build/model-tools/bin"

needs_torch = pytest.mark.skipif(not TOOLS.exists(), reason="needs `scripts/setup models`")


def install_the_wheel():
    wheels = (BUILD / "outside/wheel").glob("*.whl")
    shell(
        '"$1" install --quiet --no-index --no-deps --force-reinstall "$2"',
        TOOLS / "pip",
        *wheels,
    )


def python(script):
    Path("script.py").write_text(script)
    return shell('"$1" script.py', TOOLS / "python")
