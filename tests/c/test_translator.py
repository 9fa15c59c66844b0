import importlib
import subprocess
import textwrap

import numpy as np
import pytest

from enose.backends.c.program import render
from enose.backends.c.translator import call
from enose.backends.c.unit import Unit
from enose.errors import EnoseError
from enose_shared.heads.election import permille_of
from support import subset_samples
from support.uno import STRICT

PAIRS = [(a, b) for a, b in np.random.default_rng(0).integers(-999, 999, (40, 2)).tolist() if b]
PAIRS += [(5, 2), (7, -2), (-6, 3), (0, 1), (-1, 1)]


def samples_in_c():
    """C with `run(show)`, which shows each sample's result for each pair."""
    unit = Unit()
    whole = subset_samples.new_whole()
    calls = "".join(
        f"show({call(unit, sample, whole, 'pairs[n][0]', 'pairs[n][1]')});"
        for sample in subset_samples.COMPARED
    )
    pairs = ", ".join(f"{{{a}, {b}}}" for a, b in PAIRS)
    return f"""{render("prelude.h", has_short_times=True)}\n{unit.text()}
        void show_int(int32_t), show_float(float);
        #define show(x) _Generic(x, float: show_float, default: show_int)(x)
        static const int pairs[][2] = {{{pairs}}};
        void run(void) {{ for (int n = 0; n < {len(PAIRS)}; n++) {{ {calls} }} }}
    """


def assert_same_as_python(lines):
    whole = subset_samples.new_whole()
    expected = [sample(whole, *pair) for pair in PAIRS for sample in subset_samples.COMPARED]
    for line, value in zip(lines, expected, strict=True):
        assert float(line) == (pytest.approx(value, abs=2e-3) if "." in line else value)


def test_c_gives_pythons_results(tmp_path):
    main = """
        #include <stdio.h>
        void show_int(int32_t x) { printf("%d\\n", x); }
        void show_float(float x) { printf("%f\\n", (double)x); }
        int main(void) { run(); }
    """
    (tmp_path / "samples.c").write_text(samples_in_c() + main, encoding="utf-8")
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-Wdouble-promotion"]
    build = ["cc", "-std=c11", *STRICT, *checks, "samples.c", "-lm"]
    subprocess.run(build, cwd=tmp_path, check=True)
    assert_same_as_python(subprocess.check_output(tmp_path / "a.out", text=True).split())


def test_and_so_it_does_where_an_int_has_16_bits_and_tables_are_in_flash(uno, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "samples.c").write_text(samples_in_c(), encoding="utf-8")
    sketch = """
        extern "C" void run(void);
        extern "C" void show_int(int32_t x) { Serial.println(x); }
        extern "C" void show_float(float x) { Serial.println(x, 4); }
        void setup() { Serial.begin(1000000); run(); }
        void loop() { yield(); }
    """
    (tmp_path / "samples.ino").write_text(sketch, encoding="utf-8")
    assert_same_as_python(uno.run(uno.build(tmp_path / "samples.ino", tmp_path)).lines)


def test_a_share_by_long_division_is_exact():
    pairs = np.random.default_rng(0).integers(1, 2 ** np.arange(2, 31).repeat(40), (2, 29 * 40))
    for part, whole in zip(*pairs.tolist(), strict=True):
        assert permille_of(part, whole) == min(1000, 1000 * part // whole)


def test_only_what_is_reached_is_written_and_with_its_comments():
    unit = Unit()
    call(unit, subset_samples.records, "whole", 1, 2)
    text = unit.text()
    assert "    // A comment of its own.\n    part->total += amount;" in text
    assert "int32_t total;  // of all that was added" in text
    assert "// Tables, and parts that may be the same one.\ntypedef const struct {" in text
    assert not any(word in text for word in ("never_used", "history", "division", "BIT"))


@pytest.mark.parametrize(
    ("statement", "why"),
    [
        ("b = [a, a]", "outside the subset"),
        ("b, c = a, a", "one value at a time"),
        ("print(a)", "no such call"),
        ("a = later", "read before it is set"),
        ("a = 0.5", "int32_t is expected"),
        ("a = a or 3", "outside the subset"),
        ("a = a**2", "float on one side"),
        ("a = table[-1]", "from their start"),
        ("a = table[0.5]", "not an integer"),
        ("a = len(table)", "not a number"),
        ("a = table.size", "not an annotated field"),
        ("a = TEXT", "constant of numbers"),
        ("a = step(a, table)", "recursive"),
        ("a = int(1.5 // a)", "not an integer"),
        ("table[0] = a", "read-only"),
        ("b: str = a", "not a number, an array or a record"),
        ("for b in table: pass", "outside the subset"),
        ("for a in range(3): pass", "loop's variable"),
        ("for b in range(0, 9, a): pass", "must be a constant"),
        ("raise ValueError", "outside the subset"),
    ],
)
def test_anything_else_is_refused_by_file_and_line(statement, why, tmp_path, monkeypatch):
    source = f"""
        TEXT = "text"
        def step(a: int, table: "IntTable") -> int:
            {statement}
            later = a
            return later
    """
    module = module_of(source, tmp_path, monkeypatch)
    with pytest.raises(EnoseError, match=rf"{tmp_path.name}\.py, line 4: .*{why}"):
        call(Unit(), module.step, 1, "table")


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("def step(a) -> int: return a", "type annotation"),
        ("def step(a: int): return a", "type annotation"),
        ("def step(*a: int) -> int: return 1", "plain parameters"),
        ("def step(a: int) -> int:\n if a: return a", "without returning"),
        ("step = lambda: 1", "top level"),
    ],
)
def test_a_function_must_say_what_it_takes_and_gives(source, why, tmp_path, monkeypatch):
    with pytest.raises(EnoseError, match=f"line 1: .*{why}"):
        call(Unit(), module_of(source, tmp_path, monkeypatch).step, 1)


def module_of(source, folder, monkeypatch):
    (folder / f"{folder.name}.py").write_text(textwrap.dedent(source), encoding="utf-8")
    monkeypatch.syspath_prepend(folder)
    return importlib.import_module(folder.name)
