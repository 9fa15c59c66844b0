"""Stand-ins for a board's `machine` and `time`, to hand to a Rig on MicroPython's unix port."""

from chip_models import Ads1115Model, Bme68xModel, GroveGasModel, Mcp3008Model, Sht31Model

from enose_shared.board_json import sensor_chips

TICKS_PERIOD = 1 << 30


class Clock:
    """Moves only when the code sleeps or uses the bus, and wraps as a board's does."""

    def __init__(self):
        self.us = 0

    def now_us(self):
        return self.us

    def ticks_us(self):
        return self.us % TICKS_PERIOD

    def ticks_ms(self):
        return self.us // 1000 % TICKS_PERIOD

    def ticks_diff(self, later, earlier):
        return (later - earlier + TICKS_PERIOD // 2) % TICKS_PERIOD - TICKS_PERIOD // 2

    def sleep_ms(self, milliseconds):
        self.us += milliseconds * 1000


class Bus:
    def __init__(self, clock):
        self.clock = clock
        self.chips = {}

    def _transfer(self, address, count):
        self.clock.us += 23 * (1 + count)  # 400 kHz
        if address not in self.chips:
            raise OSError(5)
        return self.chips[address]

    def writeto(self, address, data):
        self._transfer(address, len(data)).write(data)

    def readfrom_into(self, address, buffer):
        reply = self._transfer(address, len(buffer)).read(len(buffer))
        if reply is None:
            raise OSError(5)
        buffer[:] = reply

    def writeto_mem(self, address, register, data):
        self.writeto(address, bytes([register]) + data)

    def readfrom_mem_into(self, address, register, buffer):
        self.writeto(address, bytes([register]))
        self.readfrom_into(address, buffer)

    def readfrom(self, address, count):
        buffer = bytearray(count)
        self.readfrom_into(address, buffer)
        return bytes(buffer)

    def readfrom_mem(self, address, register, count):
        self.writeto(address, bytes([register]))
        return self.readfrom(address, count)


class Spi:
    """In mode 0. `chips` are by their select pins, and the input is high when none drives it."""

    def __init__(self):
        self.chips = {}

    def write_readinto(self, request, reply):
        for pin, chip in self.chips.items():
            chip.select(not pin.value())
        for place, byte in enumerate(request):
            heard = 0
            for shift in range(7, -1, -1):
                heard = heard << 1 | all(chip.output != 0 for chip in self.chips.values())
                for chip in self.chips.values():
                    chip.rising_edge(byte >> shift & 1)
                    chip.falling_edge()
            reply[place] = heard


class Pin:
    IN, OUT, PULL_UP, IRQ_FALLING = range(4)

    def __init__(self):
        self.levels = []  # every level it has had
        self.volts = 0.0

    def init(self, mode, pull=None, value=None):
        self.levels.append(1 if pull == self.PULL_UP else value)

    def value(self, level=None):
        if level is not None:
            self.levels.append(int(level))
        return self.levels[-1]

    def irq(self, handler, trigger):
        self.on_falling = handler


class PicoAdc:
    def __init__(self, pin):
        self.pin = pin

    def read_u16(self):
        counts = min(4095, round(self.pin.volts / 3.3 * 4095))
        return counts << 4 | counts >> 8


class Esp32Adc:
    """Blind below 0.1 V and above 3.1 V. Its counts are 6% off, and its microvolts right."""

    ATTN_11DB = 3

    def __init__(self, pin, atten):
        assert atten == self.ATTN_11DB
        self.pin = pin

    def read_u16(self):
        return int(max(0, min(1, (self.pin.volts - 0.1) / 3.0)) * 65535)

    def read_uv(self):
        return round(max(0.142, min(3.1, self.pin.volts)) * 1000) * 1000


class Machine:
    """The chips that a board.json names. Set `volts[chip's name][input]`, or a pin's `volts`.

    A BME688 reads a thousand ohms for each unit of its heater's code.
    """

    def __init__(self, config):
        self.clock = Clock()
        self.bus = Bus(self.clock)
        self.spi = Spi()
        self.pins = {}
        self.volts = {name: [2.5] * 8 for name in config["adcs"]}
        self.ADC = Esp32Adc if config["chip"].startswith("esp32") else PicoAdc
        for name, settings in sensor_chips(config).items():
            self._fit(name, settings)

    def _fit(self, name, settings):
        def volts(number):
            return self.volts[name][number]

        now_us, kind = self.clock.now_us, settings["kind"]
        if kind == "mcp3008":
            self.spi.chips[self.Pin(settings["cs"])] = Mcp3008Model(volts)
        elif "address" in settings:
            self.bus.chips[settings["address"]] = {
                "ads1115": Ads1115Model(now_us, volts),
                "grove_gas_v2": GroveGasModel(now_us, volts),
                "bme68x": Bme68xModel(now_us, lambda code: 1000 * code),
                "sht31": Sht31Model(now_us),
            }[kind]

    def Pin(self, number):
        return self.pins.setdefault(number, Pin())

    def I2C(self, number, sda, scl, freq):
        return self.bus

    def SoftSPI(self, baudrate, sck, mosi, miso):
        assert 10_000 <= baudrate <= 1_350_000  # an MCP3008's limits at 2.7 V
        return self.spi
