"""The drivers against the real `machine` module, which the modelled one could misrepresent."""

import json

import pytest

from enose.hardware.board_file import load_board
from support.pico import Pico, package_files
from support.pico_bench import Bench

SET_UP = """
import json
from enose_device.rig import Rig
config = json.load(open("board.json"))
rig = Rig(config)
values = [0] * len(config["channels"])
"""


@pytest.fixture
def pico_with(micropython):
    def boot(board):
        files = package_files("enose_device", "enose_shared", compiled=True)
        pico = Pico(files | {"board.json": board.to_device_json()})
        pico.run(SET_UP)
        return pico

    return boot


def test_the_reference_board_reads_its_sensors_climate_and_button(pico_with):
    board = load_board("reference")
    pico = pico_with(board)
    ohms = [1000 * 2**index for index in range(8)]
    Bench(pico, board, ohms.__getitem__, adc_speed=0.9)
    values = json.loads(pico.run("rig.read(list(range(8)), values); print(values)"))
    assert values == pytest.approx(ohms, rel=1e-3)
    assert json.loads(pico.run("print(list(rig.climate()))")) == pytest.approx([25, 40], abs=0.01)

    for level in (True, False, True):
        pico.mcu.gpio[board.pins.button].set_input_value(level)
        pico.advance(0.05)
    assert pico.run("print(rig.button_pressed(), rig.button_pressed())") == "True False\n"


def test_the_starter_reads_the_picos_own_adc(pico_with):
    pico = pico_with(load_board("starter"))
    pico.mcu.adc.channel_values[:3] = [round(1.5 / 3.3 * 4095), 4095, 0]
    # 1.5 V behind the divider is half the supply, so the sensor equals the divider's 25k.
    assert float(pico.run("rig.read([0], values); print(values[0])")) == pytest.approx(25e3, abs=20)
    with pytest.raises(RuntimeError, match="'MQ-4', 'full_scale'"):
        pico.run("rig.read([1], values)")
    with pytest.raises(RuntimeError, match="'MQ-135', 'zero'"):
        pico.run("rig.read([2], values)")


def test_an_mcp3008_is_read_through_the_pins(pico_with):
    board = load_board("mcp3008")
    pico = pico_with(board)
    ohms = [10_000 * 2**index for index in range(6)]
    Bench(pico, board, ohms.__getitem__)
    values = json.loads(pico.run("rig.read(list(range(6)), values); print(values)"))
    assert values == pytest.approx(ohms, rel=0.01)


def test_a_grove_module_is_read_in_volts(pico_with):
    board = load_board("grove")
    pico = pico_with(board)
    Bench(pico, board, lambda channel: 22_000 * (channel + 1))
    values = json.loads(pico.run("rig.read(list(range(4)), values); print(values)"))
    assert values == pytest.approx([3.3 / 2, 3.3 / 3, 3.3 / 4, 3.3 / 5], abs=0.002)


def test_the_watchdog_stops_the_pump_of_a_hung_board_but_not_once_released(pico_with):
    board = load_board("reference")
    pico = pico_with(board)
    bench = Bench(pico, board, lambda channel: 10_000)
    pico.run(
        "import machine, sys, time; from enose_device.watchdog import Watchdog;"
        "watchdog = Watchdog(machine, time, sys.implementation._machine, grace_ms=0);"
        "rig.set_phase(0); watchdog.feed(); watchdog.release(); time.sleep(20); watchdog.feed()"
    )
    assert bench.is_high("pump")
    pico.advance(10)
    assert not bench.is_high("pump")
