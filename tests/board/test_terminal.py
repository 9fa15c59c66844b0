import logging
import os
import subprocess
import sys

import click
import pytest

from enose.cli.main import main
from enose.terminal import verdict_words, with_flags


@click.command()
@click.argument("data")
@click.option("--window", "window_s")
@click.option("-k", "--max-features")
@click.option("--force", is_flag=True)
def command(**_):
    pass


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Give a smaller `max_features`.", "Give a smaller --max-features."),
        ("`window_s=5` or `max_features='all'`", "--window 5 or --max-features all"),
        ("Add `force=True` to replace `data`.", "Add --force to replace DATA."),
        ("Run `enose ports`, or set `other=1`.", "Run `enose ports`, or set `other=1`."),
    ],
)
def test_parameters_become_flags_only_on_the_command_line(written, shown):
    assert with_flags(written, command) == shown
    assert with_flags(written) == written


def test_a_parameter_of_an_earlier_command_is_shown_with_it():
    with click.Context(main):
        shown = with_flags("Give `rate_hz=2`, or `unknown_share`.", command)
    assert shown == "Give `enose import --rate 2`, or `enose train --unknown-share`."


def test_only_a_named_smell_is_given_a_percentage():
    assert verdict_words("tea", "tea", 0.97) == "tea (97% sure)"
    assert verdict_words("tea", "tea", None) == "tea"
    unknown = verdict_words("unknown", "tea", 1.0)
    assert unknown.startswith("unknown") and "tea" in unknown and "%" not in unknown
    assert verdict_words("unknown", None, 0.0, "MQ3 is stuck") == "no verdict: MQ3 is stuck"


def test_an_amount_follows_its_label_or_stands_alone():
    words = verdict_words("tea", "tea", 0, None, (12.34, 10.1, 14.9, True), "ppm")
    assert words == "tea, 12.3 ppm (10.1 to 14.9)"
    words = verdict_words("", "", 1, None, (1234, 999.9, 1500, False))
    assert words == "1230 (1000 to 1500), outside the trained range"


@pytest.mark.parametrize("words", ["-v ports", "ports -v", "-v ports --verbose", "ports"])
def test_verbose_logs_once_on_either_side_of_the_command(enose, monkeypatch, words):
    def listing():
        logging.getLogger("enose.board.ports").debug("looking")
        return []

    monkeypatch.setattr("enose.board.ports.likely_ports", listing)
    result = enose(*words.split())
    assert result.stderr.count("board.ports: looking") == ("-v" in words)
    assert "looking" not in result.stdout


def test_redirected_output_holds_any_label_whatever_the_code_page(tmp_path):
    (tmp_path / "table.csv").write_text("a,label\n1.5,čaj\n2.5,茶\n", encoding="utf-8")
    program = [sys.executable, "-c", "from enose.cli.main import main; main()"]
    printed = subprocess.check_output(
        [*program, "info", tmp_path / "table.csv"], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "čaj" in printed.decode() and "茶" in printed.decode()
