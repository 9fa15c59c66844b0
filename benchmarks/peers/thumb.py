"""C built with arm-none-eabi-gcc -O2, put in an emulated Pico's RAM and called from MicroPython."""

import subprocess
import tempfile
from pathlib import Path

ENTRY = '__attribute__((section(".entry"))) int entry'
LAYOUT = "SECTIONS { . = %d; .all : { *(.entry) *(.text*) *(.rodata*) *(.data*) *(.bss*) } }"
OPTIONS = "-mcpu=cortex-m0plus -mthumb -O2 -ffunction-sections -fdata-sections -nostartfiles"
LINK = "-lm -T code.ld -Wl,--gc-sections,-e,entry,--no-warn-rwx-segments -o code.elf"
CALLER = """
import uctypes
@micropython.asm_thumb
def call(r0, r1, r2, r3):
    data(2, 0x4798)  # blx r3
"""


def install(pico, name, source, headers):
    """Defines `name(a, b, c)` on the board. It calls the ENTRY function of `source`."""
    size = len(_machine_code(source, headers, 0))
    room = f"{name}_code = bytearray({size})\nprint(uctypes.addressof({name}_code))"
    address = int(pico.run(CALLER + room))
    for offset, byte in enumerate(_machine_code(source, headers, address)):
        pico.mcu.write_uint8(address + offset, byte)
    pico.run(f"def {name}(a, b=0, c=0): return call(a, b, c, {address + 1})")


def _machine_code(source, headers, address):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "code.c").write_text(source, encoding="utf-8")
        Path(folder, "code.ld").write_text(LAYOUT % address, encoding="utf-8")
        for words in (
            ["arm-none-eabi-gcc", f"-I{headers}", *f"{OPTIONS} code.c {LINK}".split()],
            ["arm-none-eabi-objcopy", "-O", "binary", "-j", ".all", "code.elf", "code.bin"],
        ):
            subprocess.run(words, cwd=folder, check=True)
        return Path(folder, "code.bin").read_bytes()
