"""Runs the `sh` and `python` blocks of the manual's pages. Those that install something are marked `console`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["python.md", "programs.md", "sweeps.md"])
def test_the_page_s_code_runs(page: str, program: Path) -> None:
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)
    shell, python = ("".join(code for language, code in blocks if language == wanted) for wanted in ("sh", "python"))
    assert python
    environment = {**os.environ, "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", shell], check=True, env=environment)
    Path("page.py").write_text(python)
    subprocess.run([sys.executable, "page.py"], check=True)
