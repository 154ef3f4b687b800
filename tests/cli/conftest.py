import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def decoybench(tmp_path):
    """Runs the installed command in an empty folder."""
    command = Path(sys.executable).with_name("decoybench")
    return lambda *arguments: subprocess.run(
        [command, *arguments], cwd=tmp_path, capture_output=True, encoding="utf-8", check=False
    )
