import os
import shutil

import pytest

from support import uno as emulator


def require(present, cure):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(cure)


@pytest.fixture(scope="session", autouse=True)
def compiler():
    require(shutil.which("cc"), "install a C compiler")


@pytest.fixture(scope="session")
def uno(tmp_path_factory):
    require(emulator.has_tools(), emulator.NO_TOOLS)
    return emulator.Uno(tmp_path_factory.mktemp("uno"))
