import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose.hardware.board_file import MAX_BYTES, load_board, shipped_boards
from enose.hardware.chips import CHIPS, model_budget_bytes
from enose.hardware.sensors import heater_mw

ARDUINO = """
name = "uno"
chip = "other"
adcs.uno = { kind = "foreign", bits = 10, reference_v = 5.0, supply_v = 5.0 }
channels = [
  { name = "a", sensor = "MQ-3", adc = "uno", input = 0, load_ohm = 10000, supply_v = 5.0 },
  { name = "b", sensor = "MQ-4", adc = "uno", input = 1, load_ohm = 1000, supply_v = 5.0 },
]
"""


def text_of(name):
    return ARDUINO if name == "arduino" else shipped_boards()[name].read_text(encoding="utf-8")


@pytest.fixture
def load_text(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "my böard.toml"
        path.write_bytes(text.encode(encoding))
        return load_board(path)

    return load


@pytest.mark.parametrize("name", ["starter", "reference"])
def test_fixed_words_may_be_in_any_letter_case(load_text, name):
    text = text_of(name).replace('"LED"', '"led"')
    for word in ("pico", "ads1115", "internal", "timed", "button"):
        text = re.sub(rf'((?:chip|kind|mode) = )"{word}"', rf'\1"{word.upper()}"', text)
    assert "PICO" in text and load_text(text) == load_board(name)


def test_the_five_boards_ship_and_load():
    sizes = {name: len(load_board(name).channels) for name in shipped_boards()}
    assert sizes == {
        "argwo-16tgs": 16,
        "argwo-6mq": 6,
        "argwo-8tgs": 8,
        "reference": 8,
        "starter": 3,
    }


def test_the_wine_board_has_the_papers_loads():
    config = json.loads(load_board("argwo-6mq").to_device_json())
    assert [channel["load_ohm"] for channel in config["channels"]] == [22_000, 18_000, 22_000] * 2
    assert config["rate_hz"] == 18.5


@pytest.mark.parametrize(
    ("board", "old", "new", "message"),
    [
        ("reference", "load_ohm", "load_ohms", r"channels\[entry 1\].*Did you mean `load_ohm`"),
        ("reference", "rate_hz", "rate_Hz", "Did you mean `rate_hz`"),
        ("reference", "[pins]", "[pin]", "Did you mean `pins`"),
        ("reference", "pump = 14", "rate_hz = 5", "belongs to another table"),
        ("reference", "range_v", "range", "Did you mean `range_v`"),
        ("starter", "top_ohm", "upper", "Unknown key `upper`"),
        ("reference", "load_ohm = 10000, ", "", "missing required field `load_ohm`"),
        ("reference", "load_ohm = 10000", "load_ohm = 10", ">= 100.*load_ohm"),
        ("reference", "load_ohm = 10000", "load_ohm = 10k", "not valid TOML.*line 8"),
        ("reference", "load_ohm = 10000", "load_ohm = nan", "load_ohm"),
        ("reference", "load_ohm = 10000", "load_ohm = 300", "overheat a TGS2600"),
        ("reference", "version = 1", "version = 2\nnew = 1", "version 2.*Upgrade"),
        ("reference", '"pico"', '"pica"', "chip.*pico"),
        ("reference", '"timed"', '"timer"', "mode.*timed"),
        ("reference", "5.0, range_v", "3.3, range_v", "TGS2600 can put 5.00 V.*harm"),
        ("starter", "divider", "# divider", "MQ-3 can put 5.00 V.*top_ohm = 6000"),
        ("starter", "bottom_ohm = 15000", "bottom_ohm = 27000", "3.65 V.*harm"),
        ("arduino", "reference_v = 5.0, supply_v = 5.0", "reference_v=3.3, supply_v=3.3", "harm"),
        ("reference", "level_shifter = true", "", "harm the pico's I2C pins"),
        ("reference", "range_v = 6.144", "range_v = 5", "range_v is 5"),
        ("reference", "0x48", "48", "0x48 to 0x4b"),
        ("reference", "0x49", "0x48", "both have address 0x48"),
        ("reference", "0x44", "0x48", "An SHT31 has"),
        ("reference", 'adc = "a"', 'adc = "z"', "not in .adcs."),
        ("reference", "input = 1", "input = 0", "TGS2600 and channel TGS2602 both have input"),
        ("reference", "input = 1", "input = 4", "inputs 0 to 3"),
        ("reference", 'name = "MQ-4"', 'name = "MQ-3"', "both have the name MQ-3"),
        ("reference", 'name = "MQ-4"', r'name = "a\nb"', "invisible character"),
        ("reference", "divider", "# divider", "supply_monitor would read full scale"),
        ("reference", "supply_v = 5.0 }", "supply_v = 3.3 }", "another supply_v"),
        ("reference", "valve = 15", "valve = 4", "pins.valve and i2c.sda both have pin 4"),
        ("reference", "valve = 15", "valve = 23", "pins.valve is 23"),
        ("reference", "scl = 5", "scl = 7", "sda is an even pin"),
        ("reference", "[i2c]\nsda = 4\nscl = 5\nlevel_shifter = true", "", "needs a bus"),
        ("reference", '"pico"', '"esp32"', "pins.pump is 14, which the esp32 uses as it boots"),
        ("reference", "rate_hz = 20", "rate_hz = 80", "faster than.*Use 39 or less"),
        ("reference", "baseline_s = 10", "baseline_s = 0", "baseline_s is too short"),
        ("starter", "input = 26", "input = 0", r"pins \[26, 27, 28\]"),
        ("starter", "button = 17", "button = 26", "both have pin 26"),
        ("starter", '"pico"', '"other"', 'kind = "foreign"'),
        ("arduino", '"other"', '"pico"', 'Set chip = "other"'),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_cure(load_text, board, old, new, message):
    assert old in text_of(board)
    with pytest.raises(EnoseError, match=f"my böard.toml.*{message}"):
        load_text(text_of(board).replace(old, new, 1))


def test_button_mode_needs_a_button(load_text):
    with pytest.raises(EnoseError, match="needs a button"):
        load_text(text_of("starter").replace("button = 17", "").replace('"onset"', '"button"'))


def test_a_file_saved_on_windows_is_the_same_board(load_text):
    assert load_text(text_of("starter").replace("\n", "\r\n"), "utf-8-sig") == load_board("starter")


def test_what_is_no_board_file_is_refused(load_text, tmp_path):
    with pytest.raises(EnoseError, match="as UTF-8"):
        load_text(text_of("starter"), "utf-16")
    with pytest.raises(EnoseError, match="over 256 kB"):
        load_text("#" * (MAX_BYTES + 1))
    for name in ("referense", tmp_path):
        with pytest.raises(EnoseError, match=r"one of: .*reference"):
            load_board(name)


@given(st.data())
def test_any_one_changed_value_gives_a_board_or_a_message(tmp_path_factory, data):
    lines = text_of(data.draw(st.sampled_from(["reference", "starter"]))).splitlines()
    number = data.draw(st.sampled_from([n for n, line in enumerate(lines) if "=" in line]))
    value = data.draw(st.sampled_from(["0", "-1", "1e99", "inf", '""', "[]", "{}", "true", "3"]))
    lines[number] = f"{lines[number].partition('=')[0]}= {value}"
    path = tmp_path_factory.mktemp("board") / "changed.toml"
    path.write_text("\n".join(lines))
    try:
        assert json.loads(load_board(path).to_device_json())["channels"]
    except EnoseError as error:
        assert "changed.toml" in str(error)


def test_an_arduinos_counts_and_volts_become_ohms(load_text):
    board = load_text(ARDUINO)
    expected = [[10_000, 1000], [30_000, 3000]]
    np.testing.assert_allclose(board.resistance_ohm([[512, 512], [256, 256]]), expected)
    np.testing.assert_allclose(board.resistance_ohm([[2.5] * 2, [1.25] * 2], "volts"), expected)
    in_millivolts = load_text('readings = "millivolts"' + ARDUINO)
    np.testing.assert_allclose(in_millivolts.resistance_ohm([2500, 2500]), expected[0])


def test_the_adcs_reference_is_not_taken_for_the_sensors_supply(load_text):
    board = load_text(ARDUINO.replace("reference_v = 5.0", "reference_v = 4.096"))
    np.testing.assert_allclose(board.resistance_ohm([625, 625]), [10_000, 1000])


def test_readings_that_say_nothing_become_nan(load_text):
    assert np.isnan(load_text(ARDUINO).resistance_ohm([[0, 1023], [-3, 4095], [np.nan, 0]])).all()


def test_a_foreign_board_refuses_other_channels_and_the_firmware(load_text):
    with pytest.raises(EnoseError, match=r"3 channels.*has 2"):
        load_text(ARDUINO).resistance_ohm([1, 2, 3])
    with pytest.raises(EnoseError, match="cannot run the enose firmware"):
        load_text(ARDUINO).to_device_json()


def test_the_budget_follows_the_chip():
    assert model_budget_bytes("reference") == model_budget_bytes() > model_budget_bytes("esp32")
    assert model_budget_bytes("esp32") == CHIPS["esp32"].model_budget_bytes
    with pytest.raises(EnoseError, match="one of: pico, esp32, argwo"):
        model_budget_bytes("teensy")


@pytest.mark.parametrize(
    ("name", "milliwatts"),
    [("MQ-3_2", 750), ("mq135", 800), ("left TGS 2600", 210), ("MQ-31", None), ("ch1", None)],
)
def test_heater_power_is_found_from_a_channels_name(name, milliwatts):
    assert heater_mw(name) == milliwatts


def test_the_examples_in_the_manual_load(load_text):
    page = (Path(__file__).parents[2] / "docs/hardware.md").read_text(encoding="utf-8")
    examples = [block.partition("```")[0] for block in page.split("```toml")[1:]]
    assert [load_text(example).chip for example in examples] == ["esp32", "other"]
