"""Puts the firmware together from a slot's files, on real hardware or simulated."""

import sys
import time

from enose_device.firmware import Firmware

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Hardware:
    """What the firmware runs on. A module `enose_hardware` can replace it, as a simulation does."""

    def __init__(self) -> None:
        from enose_device.port import Console
        from enose_device.watchdog import Watchdog

        self.console = Console()
        self.clock = time
        self.watchdog = self.timer = None
        if sys.platform in ("rp2", "esp32"):
            machine = __import__("machine")
            self.watchdog = Watchdog(machine, time, sys.implementation._machine)
            self.timer = machine.Timer(-1 if sys.platform == "rp2" else 0)

    def sampler(self, config: dict, listener: Firmware) -> "Any":
        from enose_device.rig import Rig
        from enose_device.sampler import Sampler

        return Sampler(config, Rig(config), time, listener)


def start(slot: str, version: str) -> None:
    try:
        hardware = __import__("enose_hardware").Hardware()
    except ImportError:
        hardware = Hardware()
    firmware = Firmware(
        version, hardware.console, hardware.clock, hardware.watchdog, hardware.timer
    )
    firmware.set_up(slot, hardware.sampler)
    firmware.run()
