import json
import os
import signal
import subprocess
import sys

import pytest

import enose as api
from enose.datasets.table_file import write_table
from support.tables import planted

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs a second core"
)
START = """
import os, time
from functools import partial
from enose.jobs.side_process import beside, shared_out, side_process
with side_process(int):
    side = beside(os.getpid)()
    assert side != os.getpid()
"""


def python(code, *arguments, **options):
    words = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=300, **options)


def test_jobs_are_done_here_once_the_side_process_is_gone():
    done = python(START + "    os.kill(side, 9); assert beside(os.getpid)() == os.getpid()")
    assert (done.returncode, done.stderr) == (0, "")


def test_jobs_are_shared_out_and_their_results_keep_their_order():
    code = """
    slowly = "__import__('time').sleep(0.2), {}, __import__('os').getpid()".format
    _, numbers, workers = zip(*shared_out([partial(eval, slowly(n)) for n in range(6)]))
    assert numbers == tuple(range(6)) and (workers[0], workers[-1]) == (os.getpid(), side)
"""
    done = python(START + code)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_search_may_use_every_core_there():
    done = python(START + "    import joblib; beside(partial(joblib.effective_n_jobs, -1))()")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_job_that_fails_raises_its_own_error_once():
    assert python(START + "    beside(partial(int, 'tea'))()").stderr.count("ValueError") == 1


@pytest.mark.parametrize(
    ("ending", "status"),
    [("beside(partial(time.sleep, 600))", 0), ("os.kill(os.getpid(), 9)", -signal.SIGKILL)],
)
def test_it_ends_with_the_command(ending, status):
    """It shares the command's output, so one that lived on would keep `run` waiting."""
    assert python(f"{START}    {ending}").returncode == status


def test_a_first_train_gives_the_same_folder_as_one_in_a_single_process(tmp_path):
    write_table(planted(groups=3), table := tmp_path / "table.csv")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    words = "train", table, "--out", tmp_path / "two", "-v", "--json"
    done = python("from enose.cli.main import main; main()", *words, env=environment)
    assert done.stderr.count("the side process has done") >= 4
    assert json.loads(done.stdout)["peers"] == api.train(table, tmp_path / "one")["peers"]
    for name in "model.onnx", "report.html":
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    # Each loop was compiled ahead for the very types that a model has.
    assert list(tmp_path.rglob("*knn_loop*.1.nbc")) and not list(tmp_path.rglob("batch.*.2.nbc"))
