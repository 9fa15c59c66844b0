"""Sketches built as the Arduino IDE builds them, and run on an Uno that simavr emulates."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
NO_TOOLS = "install Debian's gcc, gcc-avr, avr-libc, arduino-core-avr, libsimavr-dev and libelf-dev"
STRICT = ["-Wall", "-Wextra", "-Werror"]
CHIPS = {"uno": ("atmega328p", "standard"), "mega": ("atmega2560", "mega")}

# The flags of the core's platform.txt. Debian's core needs DECIMAL_DIG, which its compiler lacks.
_FLAGS = "-Os -flto -ffunction-sections -fdata-sections -DF_CPU=16000000L -DARDUINO=10819"
_FLAGS += " -DARDUINO_ARCH_AVR"
_COMPILERS = {
    ".c": "avr-gcc -std=gnu11",
    ".cpp": "avr-g++ -std=gnu++11 -fno-exceptions -fno-threadsafe-statics -DDECIMAL_DIG=9",
}
# Waiting in yield() sleeps until the next interrupt, which costs the emulator nothing.
_HOOKS = """
#include <avr/sleep.h>
extern volatile unsigned long timer0_overflow_count;
void yield(void) { sleep_mode(); }
void initVariant(void) { timer0_overflow_count = %dUL; }
"""


class Run(NamedTuple):
    lines: list[str]
    stack_bytes: int
    longest_busy_ms: float


def has_tools():
    return ARDUINO.exists() and shutil.which("avr-gcc") and Path("/usr/include/simavr").exists()


def sizes(firmware):
    """Bytes of flash and of static RAM, as the IDE reports them."""
    text, data, bss = map(int, _run("avr-size", firmware).splitlines()[1].split()[:3])
    return text + data, data + bss


class Uno:
    """Builds the emulator and the Arduino core once, in `folder`."""

    def __init__(self, folder, board="uno"):
        self._folder = Path(folder)
        chip, variant = CHIPS[board]
        core = ARDUINO / "cores" / "arduino"
        self._flags = [f"-mmcu={chip}", *_FLAGS.split(), f"-I{core}"]
        self._flags.append(f"-I{ARDUINO / 'variants' / variant}")
        self._rig = self._folder / "uno_rig"
        _run("cc", "-O2", Path(__file__).with_name("uno_rig.c"), "-lsimavr", "-o", self._rig)
        names = "main.cpp HardwareSerial.cpp HardwareSerial0.cpp Print.cpp Stream.cpp abi.cpp"
        names += " wiring.c wiring_analog.c wiring_digital.c"
        self._core = [self._compile(core / name) for name in names.split()]

    def build(self, sketch, library=None, micros_at_start=0):
        """The firmware of a sketch, with the sources of a library if it uses one."""
        unit = self._folder / "sketch.cpp"
        unit.write_text(f'#include <Arduino.h>\n#include "{sketch}"\n', encoding="utf-8")
        hooks = self._folder / "hooks.c"
        hooks.write_text(_HOOKS % (micros_at_start // 1024), encoding="utf-8")
        sources = sorted(Path(library, "src").glob("*.c")) if library else []
        options = [*STRICT, f"-I{library}/src"]
        objects = [self._compile(source, *options) for source in (unit, hooks, *sources)]
        firmware = Path(sketch).with_suffix(".elf")
        link = ["-fuse-linker-plugin", "-Wl,--gc-sections", "-lm", "-o", firmware]
        _run("avr-gcc", *self._flags, *objects, *self._core, *link)
        return firmware

    def command(self, firmware, counts, row_s, seconds, paced_s=0):
        """Each row of `counts` is on the analog pins for `row_s`, as the voltages that read so."""
        counts = np.asarray(counts)
        millivolts = np.zeros((len(counts), 6), "<u2")
        millivolts[:, : counts.shape[1]] = np.ceil(counts * 5000 / 1023)
        voltages = Path(firmware).with_suffix(".mv")
        millivolts.tofile(voltages)
        words = [self._rig, firmware, voltages, round(row_s * 1e6), seconds, paced_s]
        return list(map(str, words))

    def run(self, firmware, counts=((0,),), row_s=1, seconds=None):
        command = self.command(firmware, counts, row_s, seconds or len(counts) * row_s)
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
        return Run(done.stdout.splitlines(), **json.loads(done.stderr.splitlines()[-1]))

    def _compile(self, source, *options):
        built = self._folder / f"{source.name}.o"
        _run(*_COMPILERS[source.suffix].split(), *self._flags, *options, "-c", source, "-o", built)
        return built


def _run(*words):
    done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
    assert not done.returncode, done.stderr
    return done.stdout
