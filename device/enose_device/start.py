"""Puts the firmware together from a slot's files, on real hardware or simulated."""

import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from enose_device.firmware import Firmware

FREE_BOOT_CODE = "free_boot_code"  # a function that `enose flash` adds to a module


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

    def sampler(self, config: dict, listener: "Firmware") -> "Any":
        from enose_device.rig import Rig
        from enose_device.sampler import Sampler

        return Sampler(config, Rig(config), time, listener)


def start(slot: str, version: str) -> None:
    if sys.implementation.name == "micropython":
        __import__("micropython").opt_level(3)  # compiles without line numbers, which take 1 kB
    from enose_device.firmware import Firmware

    try:
        hardware = __import__("enose_hardware").Hardware()
    except ImportError:
        hardware = Hardware()
    firmware = Firmware(
        version, hardware.console, hardware.clock, hardware.watchdog, hardware.timer
    )
    firmware.set_up(slot, hardware)
    for name, module in sys.modules.items():
        if name.startswith("enose_") and (free := getattr(module, FREE_BOOT_CODE, None)):
            free()
    firmware.run()
