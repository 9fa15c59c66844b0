"""The BME68x driver. Its arithmetic is compared with Pimoroni's `bme680`, which uses integers."""

import random
from types import SimpleNamespace

import bme680
import pytest
from pytest import approx

from enose_device.sensors.bme68x import Driver
from support.chip_models import Bme68xModel


class Wired:
    """One modelled chip, as our driver's rig and as the other library's SMBus."""

    def __init__(self, seed, is_688):
        self.now_us = 0
        self.i2c = self
        self.ohm = 1e5
        self.chip = Bme68xModel(lambda: self.now_us, lambda code: self.ohm, is_688)
        self.dice = random.Random(seed)
        for register in (0x00, 0x8A, 0x8B, 0x8C, *range(0xE1, 0xEF)):
            step = self.dice.randint(-3, 3)
            self.chip.registers[register] = (self.chip.registers[register] + step) % 256
        self.chip.registers[0x02] = self.dice.choice([0x06, 0x16])
        self.chip.registers[0x04] = self.dice.randrange(0x80)  # `bme680` drops this one's sign

    def pause(self, duration_ms):
        self.now_us += 1000 * duration_ms

    def writeto_mem(self, address, register, data):
        self.chip.write(bytes([register, *data]))

    def readfrom_mem(self, address, register, count):
        self.chip.write(bytes([register]))
        return self.chip.read(count)

    def ours(self, temperature_c=320, duration_ms=100):
        step = {"temperature_c": temperature_c, "duration_ms": duration_ms}
        driver = Driver({"address": 0x77, "heater": [step]}, self)
        driver.measure()
        return driver

    def theirs(self):
        def read(address, register, count):
            self.pause(5000)
            return list(self.readfrom_mem(address, register, count))

        bus = SimpleNamespace(
            write_byte_data=lambda address, register, value: self.chip.write((register, value)),
            read_byte_data=lambda address, register: read(address, register, 1)[0],
            read_i2c_block_data=read,
        )
        return bme680.BME680(0x77, bus)


@pytest.fixture(autouse=True)
def no_real_waits(monkeypatch):
    monkeypatch.setattr(bme680, "time", SimpleNamespace(sleep=lambda seconds: None))


@pytest.mark.parametrize("is_688", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_ohms_temperature_and_humidity_are_those_of_another_implementation(seed, is_688):
    wired = Wired(seed, is_688)
    other = wired.theirs()
    for doublings in range(16):  # through all of its ranges
        wired.ohm = (64e6 if is_688 else 8e6) / 2**doublings * wired.dice.uniform(0.8, 1.4)
        wired.chip.temperature_adc = wired.dice.randrange(400_000, 560_000)
        wired.chip.humidity_adc = wired.dice.randrange(14_000, 28_000)
        driver = wired.ours()
        assert other.get_sensor_data()
        assert driver.read(0) == approx(other.data.gas_resistance, rel=1e-4, abs=1)
        assert driver.climate[0] == approx(other.data.temperature, abs=0.01)
        assert driver.climate[1] == approx(other.data.humidity, abs=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_the_heater_is_set_as_by_another_implementation(seed):
    wired = Wired(seed, True)
    other = wired.theirs()
    for temperature_c, duration_ms in [(200, 30), (260, 64), (320, 150), (350, 999), (400, 4032)]:
        other.ambient_temperature = 25
        other.set_gas_heater_profile(temperature_c, duration_ms)
        other.get_sensor_data()
        wired.ours(temperature_c, duration_ms)
        (their_code, their_ms), (our_code, our_ms) = wired.chip.shots[-2:]
        # Bosch's own integer and floating-point formulas differ by as much.
        assert our_code == approx(their_code, abs=2) and our_ms == their_ms


def test_a_bme680s_switching_error_is_signed():
    wired, ohms = Wired(0, False), []
    wired.ohm = 4e4
    for wired.chip.registers[0x04] in (0xF0, 0x00, 0x10):
        ohms.append(wired.ours().read(0))
    assert ohms[1] - ohms[0] == approx(ohms[2] - ohms[1], rel=0.02) != 0


def test_the_whole_profile_runs_whichever_steps_are_read(on_board):
    code = "result = read([2]), chips[0x77].shots, rig.climate()"
    values, shots, climate = on_board(code, board="bme688")
    codes = [code for code, _ in shots]
    assert len(set(codes)) == 4 and codes == sorted(codes)
    assert values == [None, None, approx(1000 * codes[2], rel=1e-3), None]
    assert 15 < climate[0] < 35 and 20 < climate[1] < 70


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("del chips[0x77]", "missing"),
        ("chips[0x77].registers[0xD0] = 0x60", "missing"),  # a BME280
        ("chips[0x77].heater_works = False", "heater"),
        ("chips[0x77].now_us = lambda: 0", "timeout"),
    ],
)
def test_a_fault_names_the_step(on_board, damage, fault):
    assert on_board(damage, "result = read([1])", board="bme688") == f"gas_260C {fault}"


def test_a_loss_of_power_or_an_interrupted_shot_gives_no_wrong_reading(on_board):
    code = """
        def interrupt(milliseconds):
            if len(chips[0x77].shots) == 11:
                raise KeyboardInterrupt
            clock.sleep_ms(milliseconds)
        result = [read()]
        chips[0x77].power_on()
        result.append(read())
        rig.pause = interrupt
        try:
            read()
        except KeyboardInterrupt:
            rig.pause = clock.sleep_ms
            result.append(read())
    """
    first, *later = on_board(code, board="bme688")
    assert later == [first, first]
