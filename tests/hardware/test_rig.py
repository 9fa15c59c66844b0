"""The rig and the first drivers on real MicroPython, handed modelled chips."""

import json
from pathlib import Path

import pytest
from pytest import approx

STORED = Path(__file__).with_name("stored")
ADS1115 = 'kind = "ads1115", address = 0x48, supply_v = {}, range_v = {}'
DIVIDER = "divider = { top_ohm = 2500, bottom_ohm = 2500 }"
REFERENCE_LOADS_OHM = [10_000, 10_000, 4700, 4700, 4700, 22_000, 18_000, 22_000]
DISTINCT_VOLTS = """
volts["a"][:3], volts["b"][:3], volts["c"][:2] = [0.5, 1, 1.5], [2, 2.5, 3], [3.5, 4]
"""
DISTINCT_OHMS = [load * (10 / n - 1) for n, load in enumerate(REFERENCE_LOADS_OHM, 1)]


@pytest.fixture
def one_sensor(tmp_path):
    def write(adc, number=0, divider="", chip="pico", pins=""):
        path = tmp_path / "board.toml"
        path.write_text(f"""
            name = "one"
            chip = "{chip}"
            i2c = {{ sda = 4, scl = 13, level_shifter = true }}
            pins = {{ {pins} }}
            adcs.a = {{ {adc} }}
            [[channels]]
            name = "nose"
            sensor = "MQ-3"
            adc = "a"
            input = {number}
            load_ohm = 10000
            supply_v = 5
            {divider}
        """)
        return path

    return write


@pytest.mark.parametrize("range_v", [4.096, 6.144])
def test_half_the_supply_means_the_load_whatever_the_adcs_range(on_board, one_sensor, range_v):
    board = one_sensor(ADS1115.format(5, range_v))
    assert on_board("result = read()", board=board) == approx([10_000], rel=1e-4)


def test_a_divider_of_5k_across_a_load_of_10k_counts_as_3333_ohms(on_board, one_sensor):
    board = one_sensor(ADS1115.format(3.3, 4.096), divider=DIVIDER)
    assert on_board("volts['a'][0] = 1.25; result = read()", board=board) == approx([10_000 / 3])


@pytest.mark.parametrize(("chip", "pin"), [("pico", 26), ("pico2", 28), ("esp32", 34)])
def test_the_chips_own_adc_gives_ohms_and_faults(on_board, one_sensor, chip, pin):
    board = one_sensor('kind = "internal"', pin, DIVIDER, chip)
    code = f"""
        result = []
        for machine.Pin({pin}).volts in (1.25, 0, 0.01, 2.5, 3.3):
            result.append(read())
    """
    ohms, *faults = on_board(code, board=board)
    assert ohms == approx([10_000 / 3], rel=1e-3)
    assert faults == ["nose zero", "nose zero", "nose full_scale", "nose full_scale"]


@pytest.mark.parametrize(("chip", "pin", "top_v"), [("pico", 26, 3.3), ("esp32", 34, 3.15)])
def test_a_saturated_internal_adc_is_a_fault_below_the_supply(
    on_board, one_sensor, chip, pin, top_v
):
    board = one_sensor('kind = "internal"', pin, "divider = {top_ohm=4300, bottom_ohm=10000}", chip)
    code = f"machine.Pin({pin}).volts = {top_v}; result = read()"
    assert on_board(code, board=board) == "nose full_scale"


@pytest.mark.parametrize("speed", [0.9, 1.0, 1.1])
def test_each_channel_has_its_own_input_and_load_at_any_chip_speed(on_board, speed):
    code = f"chips[0x49].speed = {speed}; result = [read() for _ in range(3)]"
    assert on_board(DISTINCT_VOLTS, code) == [approx(DISTINCT_OHMS, rel=5e-4)] * 3


def test_readings_are_right_across_a_tick_wrap(on_board):
    code = "read(); clock.us = (1 << 30) - 2000; chips[0x48].speed = 0.9; result = read()"
    assert on_board(DISTINCT_VOLTS, code) == approx(DISTINCT_OHMS, rel=5e-4)


def test_the_measured_supply_is_used(on_board):
    code = "volts['c'][2] = 2.4; volts['a'][0] = 2.4; result = read([0])[0]"
    assert on_board(code) == approx(10_000)


def test_chips_convert_side_by_side(on_board):
    # Nine conversions of 4 ms, three on each chip.
    assert 12_000 < on_board("read(); began = clock.us; read(); result = clock.us - began") < 18_000


def test_only_the_wanted_channels_are_converted(on_board):
    code = """
        wanted = [0]
        read(wanted)
        wanted[:] = [1, 2]
        result = read(wanted), [chips[address].conversions for address in (0x48, 0x49, 0x4B)]
    """
    values, conversions = on_board(code)
    assert values == [None, approx(10_000), approx(4700), *[None] * 5]
    assert conversions == [3, 0, 2]


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("volts['a'][1] = 0", "TGS2602 zero"),
        ("volts['a'][1] = -0.002", "TGS2602 zero"),
        ("volts['a'][1] = 0.0006", "TGS2602 zero"),
        ("volts['b'][2] = 4.995", "MQ-3 full_scale"),
        ("volts['b'][2] = 6.2", "MQ-3 full_scale"),
        ("del chips[0x49]", "TGS2611 missing"),
        ("chips[0x49].read = lambda count: b'\\xff\\xff'", "TGS2611 missing"),
        ("chips[0x4B].speed = 1e-6", "MQ-4 timeout"),
        ("volts['c'][2] = 2.0", "supply supply"),
        ("volts['c'][2] = 0", "supply supply"),
    ],
)
def test_a_fault_names_the_sensor(on_board, damage, fault):
    assert on_board(damage, "result = read()") == fault


@pytest.mark.parametrize("supply_v", [5.1, 5.2, 5.4])
def test_an_output_above_the_nominal_supply_is_read_when_the_supply_is_high(on_board, supply_v):
    code = f"volts['c'][2] = {supply_v} / 2; volts['b'][2] = {supply_v} * 0.99; result = read()[5]"
    assert on_board(code) == approx(22_000 / 99, rel=0.01)


def test_a_reading_above_a_narrow_range_is_full_scale(on_board, one_sensor):
    board = one_sensor(ADS1115.format(5, 2.048))
    assert on_board("result = read()", board=board) == "nose full_scale"


def test_a_reading_above_a_supply_of_the_adcs_own_is_full_scale(on_board, one_sensor):
    board = one_sensor(ADS1115.format(3.3, 4.096), divider="divider={top_ohm=4300, bottom_ohm=1e4}")
    assert on_board("volts['a'][0] = 3.4; result = read()", board=board) == "nose full_scale"


def test_a_chip_that_loses_power_while_converting_is_missing(on_board):
    code = "read(); clock.sleep_ms = lambda ms: chips[0x48].power_on(); result = read()"
    assert on_board(code) == "TGS2600 missing"


def test_a_long_pause_in_the_program_is_no_time_out(on_board):
    code = """
        chip_read = chips[0x48].read
        def read_then_pause(count):
            reply = chip_read(count)
            clock.us += 50_000
            return reply
        chips[0x48].read = read_then_pause
        result = read()
    """
    assert on_board(DISTINCT_VOLTS, code) == approx(DISTINCT_OHMS, rel=5e-4)


def test_an_interrupted_read_does_not_shift_the_next(on_board):
    code = """
        def interrupt(milliseconds):
            raise KeyboardInterrupt
        read()
        clock.sleep_ms = interrupt
        try:
            read([2])
        except KeyboardInterrupt:
            del clock.sleep_ms
        result = read()
    """
    assert on_board(DISTINCT_VOLTS, code) == approx(DISTINCT_OHMS, rel=5e-4)


def test_the_gas_path_follows_the_phase(on_board):
    code = """
        result = [gas_path()]
        for phase in (phases.BASELINE, phases.EXPOSURE, phases.RECOVERY, phases.STREAM):
            rig.set_phase(phase)
            result.append(gas_path())
        rig.off()
        result.append(gas_path())
    """
    assert on_board(code) == [[0, 0], [1, 0], [1, 1], [1, 0], [1, 1], [0, 0]]


def test_an_active_low_relay_is_never_on_before_it_is_asked(on_board, one_sensor):
    board = one_sensor(ADS1115.format(5, 6.144), pins='pump = 14, led = 16, active_low = ["pump"]')
    code = """
        rig.set_phase(phases.BASELINE); rig.led(True); rig.off()
        result = machine.pins[14].levels, machine.pins[16].levels
    """
    assert on_board(code, board=board) == [[1, 0, 1], [0, 1]]


def test_absent_parts_do_nothing(on_board, one_sensor):
    code = "rig.set_phase(1); rig.led(True); result = rig.button_pressed(), rig.climate()"
    assert on_board(code, board=one_sensor(ADS1115.format(5, 6.144))) == [False, None]


def test_a_tap_between_polls_counts_once_but_not_a_spike_or_an_old_tap(on_board):
    code = """
        pin = machine.pins[17]
        def tap():
            pin.value(0); pin.on_falling(pin); pin.value(1)
        result = [rig.button_pressed()]
        tap(); clock.sleep_ms(900)
        result += [rig.button_pressed(), rig.button_pressed()]
        pin.on_falling(pin)
        result.append(rig.button_pressed())
        tap(); clock.sleep_ms(30_000)
        result.append(rig.button_pressed())
        pin.value(0)
        result.append(rig.button_pressed())
    """
    assert on_board(code) == [False, True, False, False, False, True]


def test_climate_follows_the_air_is_checked_and_never_stops_the_sensors(on_board):
    code = """
        from enose_device.sensors.sht31 import crc8
        def climate_soon():
            for _ in range(30):
                began_us = clock.us
                assert read([0])[0] and (clock.us - began_us < 6000 or not began_us)
                clock.sleep_ms(45)
            return rig.climate()
        result = [crc8(0xBE, 0xEF), climate_soon()]
        air = chips.pop(0x44)
        result.append(climate_soon())
        chips[0x44], air.words = air, (0x6666, 0xCCCC)
        result.append(climate_soon())
        air.read = lambda count: b"\\xbe\\xef\\x92\\xbe\\xee\\x92"
        result.append(climate_soon())
    """
    # The checksum is the datasheet's example.
    assert on_board(code) == [0x92, approx([25, 40], abs=0.01), None, approx([25, 80]), None]


def test_a_voltage_can_be_a_channel_as_it_is(on_board, one_sensor):
    board = one_sensor(ADS1115.format(3.3, 4.096), divider=DIVIDER)
    board.write_text(board.read_text().replace("load_ohm = 10000", 'unit = "v"'))
    assert on_board("volts['a'][0] = 0.7; result = read()", board=board) == approx([1.4])


@pytest.mark.parametrize(("chip", "fault"), [("esp32", True), ("esp32-s3", False)])
def test_only_the_first_esp32_is_blind_to_small_voltages(on_board, one_sensor, chip, fault):
    pin = 34 if fault else 1
    board = one_sensor('kind = "internal"', pin, DIVIDER, chip)
    result = on_board(f"machine.Pin({pin}).volts = 0.145; result = read()", board=board)
    assert result == ("nose zero" if fault else approx([10_000 / 3 * (5 / 0.29 - 1)]))


def test_a_board_json_of_0_2_0_reads_the_same(on_board):
    code = "result = read(), rig.climate(), chips[0x48].config >> 5 & 7"
    old = (STORED / "reference-0.2.0.json").read_text(encoding="utf-8")
    assert "samples_per_s" in json.loads(old)
    assert on_board(DISTINCT_VOLTS, code, board=old) == on_board(DISTINCT_VOLTS, code)


def test_only_the_drivers_of_the_boards_chips_are_loaded(on_board):
    code = "result = sorted(name for name in sys.modules if '.sensors.' in name)"
    assert on_board(code, board="grove") == ["enose_device.sensors.grove_gas_v2"]
