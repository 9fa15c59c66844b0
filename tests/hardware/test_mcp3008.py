import pytest
from pytest import approx


def test_each_input_gives_its_sensors_ohms(on_board):
    ohms = [5e3, 20e3, 55e3, 115e3, 200e3, 351e3]
    at_the_pins = [5 * 33e3 / (each + 55e3) for each in ohms]
    code = f"volts['mcp'][:6] = {at_the_pins}; result = read()"
    assert on_board(code, board="mcp3008") == approx(ohms, rel=0.012)


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("volts['mcp'][1] = 0.004", "MQ-3 zero"),
        ("volts['mcp'][5] = 3.3", "MQ-135 full_scale"),
        ("machine.spi.chips.clear()", "MQ-2 missing"),
    ],
)
def test_a_fault_names_the_sensor_and_leaves_the_chip_unselected(on_board, damage, fault):
    code = "result = read(), machine.pins[20].value()"
    assert on_board(damage, code, board="mcp3008") == [fault, 1]
