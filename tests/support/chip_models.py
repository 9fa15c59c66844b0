"""Sensor chips as their makers describe them. Runs on CPython and on MicroPython.

A chip on I2C has `write(data)` and `read(count)` for one transfer each, and is given a clock.
"""

RANGES_V = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256)
SAMPLES_PER_S = (8, 16, 32, 64, 128, 250, 475, 860)


class Ads1115Model:
    """Single shots take time; meanwhile the old result stays, and another start is ignored."""

    def __init__(self, now_us, input_volts, speed=1.0):
        self.now_us = now_us
        self.input_volts = input_volts  # called with the input's number as a conversion starts
        self.speed = speed
        self.conversions = 0
        self.power_on()

    def power_on(self):
        self.pointer = 0
        self.config = 0x0583
        self.result = 0
        self.converting = None  # (when it ends, its result)

    def write(self, data):
        self._settle()
        self.pointer = data[0] & 3
        if len(data) == 3 and self.pointer == 1:
            self.config = (data[1] << 8 | data[2]) & 0x7FFF
            if data[1] & 0x80 and not self.converting:
                self._start()

    def read(self, count):
        self._settle()
        idle = 0 if self.converting else 0x8000
        word = self.config | idle if self.pointer == 1 else self.result & 0xFFFF
        return bytes((word >> 8, word & 0xFF))[:count]

    def _start(self):
        multiplexer = self.config >> 12 & 7
        assert multiplexer >= 4 and self.config & 0x100, "only single-ended shots are modelled"
        counts = round(self.input_volts(multiplexer - 4) / RANGES_V[self.config >> 9 & 7] * 32768)
        duration_us = 25 + 1e6 / (SAMPLES_PER_S[self.config >> 5 & 7] * self.speed)
        self.converting = (self.now_us() + duration_us, max(-32768, min(32767, counts)))
        self.conversions += 1

    def _settle(self):
        if self.converting and self.now_us() >= self.converting[0]:
            self.result = self.converting[1]
            self.converting = None


class Sht31Model:
    """Single shots without clock stretching. `read` gives None for "not acknowledged"."""

    def __init__(self, now_us, temperature_c=25.0, humidity_percent=40.0):
        self.now_us = now_us
        self.words = (round((temperature_c + 45) / 175 * 65535), round(humidity_percent * 655.35))
        self.ready_us = None

    def write(self, data):
        longest_us = {b"\x24\x00": 15_500, b"\x24\x0b": 6_500, b"\x24\x16": 4_500}
        self.ready_us = self.now_us() + longest_us[bytes(data)]

    def read(self, count):
        if self.ready_us is None or self.now_us() < self.ready_us:
            return None
        self.ready_us = None
        groups = [bytes((word >> 8, word & 0xFF, _remainder(word))) for word in self.words]
        return b"".join(groups)[:count]


def _remainder(word):
    """The checksum by long division: x^8 + x^5 + x^4 + 1, with the first byte inverted."""
    dividend = (word ^ 0xFF00) << 8
    for shift in range(15, -1, -1):
        if dividend >> (shift + 8) & 1:
            dividend ^= 0x131 << shift
    return dividend


class GroveGasModel:
    """As Seeed's library uses it: a command, 1 ms, four bytes. Cold sensors read zero."""

    def __init__(self, now_us, input_volts):
        self.now_us = now_us
        self.input_volts = input_volts
        self.power_on()

    def power_on(self):
        self.heating = False
        self.counts = 0
        self.ready_us = 0

    def write(self, data):
        (command,) = data
        if command in (0xFE, 0xFF):
            self.heating = command == 0xFE
        else:
            volts = self.input_volts({1: 0, 3: 1, 5: 2, 7: 3}[command])
            self.counts = min(1023, round(volts / 3.3 * 1023)) * self.heating
        self.ready_us = self.now_us() + 1000

    def read(self, count):
        assert self.now_us() >= self.ready_us, "read too soon after the command"
        return self.counts.to_bytes(4, "little")[:count]


class Mcp3008Model:
    """Bit by bit, as figure 5-1 of its datasheet has it. An undriven output is None."""

    def __init__(self, input_volts, reference_v=3.3):
        self.input_volts = input_volts
        self.reference_v = reference_v
        self.select(False)

    def select(self, selected):
        self.selected = selected
        self.heard = []  # from the start bit on
        self.output = None

    def rising_edge(self, bit):
        if self.selected and (self.heard or bit):
            self.heard.append(bit)

    def falling_edge(self):
        after_null_bit = len(self.heard) - 6
        if after_null_bit == 0:
            _, single_ended, d2, d1, d0, _ = self.heard
            assert single_ended
            volts = self.input_volts(d2 << 2 | d1 << 1 | d0)
            self.code = min(1023, int(1024 * volts / self.reference_v))
        if 0 <= after_null_bit <= 10:
            self.output = self.code >> (10 - after_null_bit) & 1


class Bme68xModel:
    """Its registers, and forced shots that take their time.

    `gas_ohm(heater code)` is asked as each shot starts, and `shots` lists each one's heater code
    and milliseconds. The calibration is made up, in the range of real chips'.
    """

    def __init__(self, now_us, gas_ohm, is_688=True):
        self.now_us = now_us
        self.gas_ohm = gas_ohm
        self.is_688 = is_688
        self.temperature_adc, self.humidity_adc = 500_000, 21_000
        self.heater_works = True
        self.shots = []
        self.registers = registers = bytearray(256)
        registers[0xD0], registers[0xF0] = 0x61, is_688
        registers[0x00], registers[0x02], registers[0x04] = 44, 0x16, 0x13
        registers[0x8A:0x90] = b"\x9c\x66\x03\x00\x10\x8e"
        registers[0xE1:0xEF] = b"\x3f\x47\x2f\x00\x2d\x14\x78\x9c\x2a\x66\x70\xd6\xdd\x12"
        self.power_on()

    def power_on(self):
        self.registers[0x1D:0x76] = bytes(0x76 - 0x1D)
        self.pointer = 0
        self.shooting = None  # (when it ends, its field)

    def write(self, data):
        """After the first byte, which alone sets the pointer, come values and registers in turn."""
        self._settle()
        self.pointer = data[0]
        for place in range(0, len(data) - 1, 2):
            register, value = data[place], data[place + 1]
            if (register, value) == (0xE0, 0xB6):
                self.power_on()
            elif not self.shooting:
                self.registers[register] = value
                if register == 0x74 and value & 3 == 1:
                    self._start()

    def read(self, count):
        self._settle()
        return bytes(self.registers[self.pointer : self.pointer + count])

    def _start(self):
        registers = self.registers
        field = bytearray(17)
        field[0] = 0x80
        field[5:8] = (self.temperature_adc << 4).to_bytes(3, "big")
        field[8:10] = self.humidity_adc.to_bytes(2, "big")
        ratios = (registers[0x74] >> 5, registers[0x74] >> 2 & 7, registers[0x72] & 7)
        assert ratios[0] and ratios[2], "temperature or humidity is skipped"
        duration_us = 1963 * sum(1 << ratio >> 1 for ratio in ratios) + 477 * 9 + 1000
        if registers[0x71] & 0x30 == (0x20 if self.is_688 else 0x10):
            step = registers[0x71] & 0x0F
            code, wait = registers[0x5A + step], registers[0x64 + step]
            heating_ms = (wait & 0x3F) * 4 ** (wait >> 6)
            self.shots.append((code, heating_ms))
            duration_us += 1000 * heating_ms
            counts, gas_range = self._gas_reading(self.gas_ohm(code))
            word = counts << 6 | 0x20 | 0x10 * self.heater_works | gas_range
            place = 15 if self.is_688 else 13
            field[place : place + 2] = word.to_bytes(2, "big")
        registers[0x1D] = 0x20
        self.shooting = (self.now_us() + duration_us, field)

    def _gas_reading(self, ohm):
        """The first range that holds it. The BME680's small corrections are not modelled."""
        for gas_range in range(16):
            if self.is_688:
                counts = round(512 + (1e6 * 2 ** (18 - gas_range) / ohm - 4096) / 3)
            else:
                counts = round(512 + 1345 * (8e6 / 2**gas_range / ohm - 1))
            if counts < 1024:
                return max(0, counts), gas_range
        return 1023, 15

    def _settle(self):
        if self.shooting and self.now_us() >= self.shooting[0]:
            self.registers[0x1D : 0x1D + 17] = self.shooting[1]
            self.registers[0x74] &= 0xFC
            self.shooting = None
