import os
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from enose.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# A run started in the background inherits an ignored Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the project does not carry."""
    if "ENOSE_DATA" not in os.environ:
        pytest.skip("set ENOSE_DATA to the folder of public data sets (docs/benchmarks.md)")
    return Path(os.environ["ENOSE_DATA"])


@pytest.fixture(scope="session")
def micropython():
    """The path of a real MicroPython. Under CI its absence is a failure, not a skip."""
    from enose.backends.micropython import find_micropython

    path = find_micropython()
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("no MicroPython: install it with `conda install -c conda-forge micropython`")
    return path


@pytest.fixture(scope="session")
def enose():
    """Runs the command in this process, checks its exit status, and returns click's result."""

    def run(*arguments, status=0, typed=None):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(main, words, input=typed, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
