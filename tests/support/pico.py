"""Real Raspberry Pi Pico firmware in the rp2040py emulator.

Nothing runs in the background: the chip advances only inside the calls below, so a test can look at
its pins between them. Time on the chip counts cycles at 125 MHz with no flash-cache misses, which
flatters it; idle time costs nothing to emulate, and busy time about 20 times its length.
"""

import os
import select
import subprocess
import sys
import tempfile
import time
from importlib import resources
from pathlib import Path, PurePosixPath

from littlefs import LittleFS, UserContext
from rp2040py.device.bootrom import BOOTROM_B1
from rp2040py.device.load_flash import load_uf2
from rp2040py.execute_batch import execute_batch
from rp2040py.memory_map import FLASH_START_ADDRESS
from rp2040py.simulator import Simulator
from rp2040py.usb.cdc import USBCDC
from rp2040py.utils.logging import ConsoleLogger, LogLevel

NO_FIRMWARE = (
    "set ENOSE_PICO_FIRMWARE to a Pico's MicroPython: the official .uf2, "
    "or what tests/support/build_pico_firmware.sh builds"
)
FILESYSTEM = slice(0xA0000, 0x200000)
BLOCK_BYTES = 4096
_RAW_PROMPT = b"raw REPL; CTRL-B to exit\r\n>"


def find_firmware():
    path = os.environ.get("ENOSE_PICO_FIRMWARE")
    return Path(path) if path else None


def package_files(*packages, compiled=False):
    """Packages as files for `Pico`. Compiled by mpy-cross they import far sooner."""
    files = {}
    for package in packages:
        folder = Path(str(resources.files(package)))
        for source in sorted(folder.rglob("*.py")):
            name = source.relative_to(folder.parent).as_posix()
            if compiled:
                files[name.removesuffix(".py") + ".mpy"] = cross_compile(source, "armv6m")
            else:
                files[name] = source.read_bytes()
    return files


def cross_compile(source, architecture):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "compiled.mpy")
        options = [f"-march={architecture}", "-s", source.name, "-o", output]
        subprocess.run(["mpy-cross", *options, source], check=True)
        return output.read_bytes()


class Pico:
    """A Pico that has just been plugged in, with `files` (path to bytes) already on it."""

    def __init__(self, files=None, firmware=None):
        firmware = firmware or find_firmware() or sys.exit(NO_FIRMWARE)
        self._simulator = Simulator()
        self._simulator.stopped = False
        self.mcu = self._simulator.rp2040
        self.mcu.logger = ConsoleLogger(LogLevel.ERROR)
        self.mcu.load_bootrom(BOOTROM_B1)
        # Nothing here uses the PIO blocks, and polling them takes a fifth of the emulator's time.
        self._pio_blocks, self.mcu.pio = self.mcu.pio, []
        if firmware.suffix == ".uf2":
            load_uf2(firmware, self.mcu)
        else:
            _store(self.mcu.flash, 0, firmware.read_bytes())
        _store(self.mcu.flash, FILESYSTEM.start, _filesystem_image(files or {}))
        self.output = bytearray()  # what the board has printed and nobody has taken
        self._unsent = bytearray()
        self._connect_usb()
        self.mcu.watchdog.on_watchdog_trigger = lambda: self.reset(from_watchdog=True)
        self._timer = self.mcu.clock.create_alarm(self._simulator.stop)
        self._in_raw_repl = False
        self.mcu.core.pc = FLASH_START_ADDRESS

    @property
    def now_us(self):
        return self.mcu.clock.nanos / 1000

    def reset(self, from_watchdog=False, on_charger=False):
        """A hard reset. The files stay. On a charger no host ever speaks to its USB port."""
        self._on_charger = on_charger
        self._room_for_bytes = 0
        self._in_raw_repl = False
        self._unsent.clear()
        self.mcu.pio = self._pio_blocks
        self.mcu.enter_reset(from_watchdog=from_watchdog)
        self.mcu.pio = []
        self.mcu.leave_reset()

    def send(self, data):
        self._unsent += data
        self._deliver()

    def advance(self, seconds):
        """Let this much time pass on the board."""
        end_us = self.now_us + seconds * 1e6
        while self.now_us < end_us:
            self._step(end_us - self.now_us + 1)

    def read_until(self, ending, within_s=60):
        """Take the output up to and including `ending`. The limit is in the board's seconds."""
        end_us = self.now_us + within_s * 1e6
        while (found := self.output.find(ending)) < 0:
            if self.now_us > end_us:
                raise TimeoutError(f"no {ending!r} in {bytes(self.output[-1000:])!r}")
            self._step(10_000)
        taken = bytes(self.output[: found + len(ending)])
        del self.output[: len(taken)]
        return taken

    def run(self, code, within_s=600):
        """Stop any program, run `code` and return what it printed. Globals stay between calls."""
        if not self._in_raw_repl:
            while not self._usb.dtr:
                self._step(10_000)
            self.send(b"\x03")
            self.advance(0.05)
            self.send(b"\r\x01")
            self.read_until(_RAW_PROMPT)
            self._in_raw_repl = True
        self.send(code.encode() + b"\x04")
        self.read_until(b"OK")
        printed = self.read_until(b"\x04", within_s)[:-1].decode().replace("\r\n", "\n")
        if traceback := self.read_until(b"\x04>")[:-2].decode():
            raise RuntimeError(f"{printed}{traceback}")
        return printed

    def enose(self, *arguments):
        """Run the real command, in a process of its own, with this board as its --port."""
        import pty
        import tty

        self._in_raw_repl = False
        self.output.clear()
        ours, theirs = pty.openpty()
        tty.setraw(theirs)
        command = [sys.executable, "-c", "from enose.cli.main import main; main()"]
        command += [*map(str, arguments), "--port", os.ttyname(theirs)]
        patient = os.environ | {"ENOSE_PATIENCE": "20"}
        with (
            open(ours, "r+b", buffering=0) as line,
            open(theirs, "rb"),
            tempfile.TemporaryFile("w+") as stdout,
            tempfile.TemporaryFile("w+") as stderr,
            subprocess.Popen(command, stdout=stdout, stderr=stderr, env=patient) as process,
        ):
            try:
                os.set_blocking(ours, False)
                while process.poll() is None:
                    self._relay(line)
            finally:
                process.kill()
            stdout.seek(0)
            stderr.seek(0)
            texts = stdout.read(), stderr.read()
            return subprocess.CompletedProcess(command, process.returncode, *texts)

    def _relay(self, line):
        """One step in touch with a host, never faster than real time, as the host expects."""
        began_s, began_us = time.monotonic(), self.now_us
        self._step(2000)
        if self.output:
            del self.output[: line.write(self.output) or 0]
        ahead_s = (self.now_us - began_us) / 1e6 - (time.monotonic() - began_s)
        if select.select([line], [], [], max(0, ahead_s))[0]:
            self.send(line.read(4096) or b"")

    def _step(self, at_most_us):
        self._timer.schedule(at_most_us * 1000)
        self._simulator.stopped = False
        execute_batch(self._simulator, 1)
        self._timer.cancel()

    def _connect_usb(self):
        """Send only when there is data, as a real host does. rp2040py sends empty packets."""
        controller = self.mcu.usb_ctrl
        self._usb = USBCDC(controller)
        self._usb.on_serial_data = self.output.extend
        self._room_for_bytes, self._on_charger = 0, False
        other_endpoints = controller.on_endpoint_read
        controller.on_usb_enabled = lambda: None if self._on_charger else controller.reset_device()

        def on_endpoint_read(endpoint, size):
            if endpoint == 0:
                other_endpoints(endpoint, size)
            else:
                self._endpoint, self._room_for_bytes = endpoint, size
                self._deliver()

        controller.on_endpoint_read = on_endpoint_read

    def _deliver(self):
        if packet := self._unsent[: self._room_for_bytes]:
            del self._unsent[: len(packet)]
            self._room_for_bytes = 0
            self.mcu.usb_ctrl.endpoint_read_done(self._endpoint, packet)


def _store(flash, start, content):
    flash[start : start + len(content)] = bytearray(content)


def _filesystem_image(files):
    size = FILESYSTEM.stop - FILESYSTEM.start
    context = UserContext(size)
    geometry = {"block_size": BLOCK_BYTES, "block_count": size // BLOCK_BYTES, "prog_size": 256}
    filesystem = LittleFS(context, disk_version=0x00020000, **geometry)
    for name, content in files.items():
        if (folder := str(PurePosixPath(name).parent)) != ".":
            filesystem.makedirs(folder, exist_ok=True)
        with filesystem.open(name, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
    filesystem.unmount()
    return context.buffer
