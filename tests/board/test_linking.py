"""The linked firmware must be the same program."""

import subprocess
import sys

import pytest

from enose.board.flashing.linking import linked

SOURCES = {
    "kit/__init__.py": '"""A docstring."""',
    "kit/sizes.py": """
def const(number):
    return number
_BITS = const(3)
LARGEST = const(1 << _BITS)
BELOW = -1
NAMES = ("a", "b")
def never_called():
    return "dead code"
def for_a_caller():
    return LARGEST
""",
    "kit/offered.py": "FOR_USERS = 7",
    "kit/late.py": """
from kit.base import table_of
_TABLE = table_of(2)
def last():
    return _TABLE[-1]
""",
    "kit/base.py": """
def table_of(length):
    return [step * step for step in range(length + 1)]
def _doubled(number):
    return 2 * number
class Base:
    def __init__(self):
        self._own = 5
    def on_event(self):
        return _doubled(self._own)
    def __len__(self):
        return 3
""",
    "kit/main.py": """
from kit import sizes as limits
from kit.base import Base
from kit.sizes import BELOW, NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nowhere import Nothing
scale = 2
calls = 0

class Record:
    declared_only: "Nothing"

def work(some_numbers: "Nothing", offset: int = 0):
    global calls
    calls += 1
    running_total: float = 0
    def add(each_number):
        nonlocal running_total
        running_total += each_number
    for each_number in [scale * len(some_numbers)] + [scale for scale in some_numbers]:
        add(each_number)
    try:
        1 // 0
    except ZeroDivisionError as the_error:
        running_total += len(str(the_error)) > 0
    return running_total + offset, calls

def set_up():
    return BELOW**2 - BELOW

class Machine(Base):
    def __init__(self):
        super().__init__()
        self._private_field = set_up()
        self._callback = self.on_event
        self._overridden = self._hook
    def _hook(self):
        return "ours"
    def run(self):
        from kit.late import last
        found = self._private_field, self._callback(), self._overridden(), len(self), last()
        return found, work([1, 5], offset=3), limits.LARGEST, NAMES[1], Record() is None

def start(machine):
    import sys
    for module in list(sys.modules.values()):
        getattr(module, "free_boot_code", int)()
    print(machine.run())
""",
}
CALLER = """
from kit import main
from kit.sizes import for_a_caller
class Twin(main.Machine):
    def _hook(self):
        return for_a_caller()
main.start(Twin())
"""
USER = "from kit.offered import FOR_USERS; print(FOR_USERS, Twin.__init__ is None)"
PRINTED = "((2, 10, 8, 3, 4), (14, 1), 8, 'b', False)\n7 "


def link():
    sources = {path: text.encode() for path, text in SOURCES.items()}
    files = linked(sources, "kit.main.start", "run", ["kit.offered"], [CALLER.encode()])
    return {path: text.decode() for path, text in files.items()}


def printed(interpreter, files, folder):
    (folder / "kit").mkdir(parents=True)
    for path, text in (files | {"program.py": CALLER + USER}).items():
        (folder / path).write_text(text)
    return subprocess.check_output([interpreter, "program.py"], cwd=folder, text=True)


@pytest.mark.parametrize("runtime", ["CPython", "MicroPython"])
def test_it_computes_what_it_did_after_its_boot_code_is_freed(runtime, request, tmp_path):
    interpreter = sys.executable if runtime == "CPython" else request.getfixturevalue("micropython")
    assert printed(interpreter, SOURCES, tmp_path / "plain") == PRINTED + "False\n"
    assert printed(interpreter, link(), tmp_path / "linked") == PRINTED + "True\n"


def test_what_only_costs_memory_is_gone():
    text = "".join(link().values())
    names = "TYPE_CHECKING declared_only each_number some_numbers _private_field LARGEST BELOW"
    assert not [name for name in ("docstring", "dead code", *names.split()) if name in text]
