import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import enose_shared
from enose.features.compiled import on_all_cores

PROGRAM = """
from enose.features.compiled import batch_loop, share
from enose_shared import timing
share(timing)

@batch_loop
def is_enough(covered_us):
    return timing.is_enough(covered_us, 100)

print(is_enough(80), len(is_enough.stats.cache_hits))
"""


def test_jobs_on_all_cores_keep_their_order_and_their_errors():
    assert on_all_cores(abs, range(0, -500, -1)) == list(range(500))
    with pytest.raises(ZeroDivisionError):
        on_all_cores(lambda number: 1 / number, range(-250, 250))


def test_a_batch_loop_is_cached_until_the_shared_code_changes(tmp_path):
    shared = shutil.copytree(Path(enose_shared.__file__).parent, tmp_path / "enose_shared")
    (tmp_path / "program.py").write_text(PROGRAM, encoding="utf-8")

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        words = [sys.executable, tmp_path / "program.py"]
        return subprocess.check_output(words, env=environment, text=True).split()

    assert run() == ["True", "0"]
    assert run() == ["True", "1"]
    source = (shared / "timing.py").read_text(encoding="utf-8")
    (shared / "timing.py").write_text(source.replace(" - (length_us >> 2)", ""), encoding="utf-8")
    assert run() == ["False", "0"]
