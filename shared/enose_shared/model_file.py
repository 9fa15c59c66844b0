"""The model file's container: PREFIX, a JSON header of tagged sections, and their arrays.

docs/models.md describes it.
"""

import json
import struct
from array import array
from binascii import crc32

from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

MAGIC = b"ENOS"
VERSION = const(3)
PREFIX = "<4sIII"  # magic, version, the header's length, CRC-32 of all that follows the prefix


def read_header(file: "BinaryIO") -> "dict[str, Any]":
    """The header, with each section's arrays read in among its fields."""
    version, header_size, file_size = _verify(file)
    header = json.loads(file.read(header_size))
    if version < VERSION:
        from enose_shared.model_migration import migrate

        header = migrate(header, file)
    for section in header["sections"]:
        for name, typecode, count in section.pop("arrays", ()):
            require(typecode in ("f", "i", "H") and count >= 0, "sizes")
            require(file.tell() + count * struct.calcsize(typecode) <= file_size, "sizes")
            # One made from bytes would need twice the heap for a moment.
            small = count <= 65536
            section[name] = array(typecode, range(count)) if small else new_array(typecode, count)
            file.readinto(section[name])  # type: ignore[attr-defined]
    require(file.tell() == file_size, "sizes")
    return header


def require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError("model file is damaged: bad " + what)


def new_array(typecode: str, count: int) -> "Any":
    """An array of zeros."""
    return array(typecode, bytes(count * struct.calcsize(typecode)))


def _verify(file: "BinaryIO") -> "tuple[int, int, int]":
    """Check the prefix and the checksum before any size is believed. Leaves the header next."""
    prefix_size = struct.calcsize(PREFIX)
    prefix = file.read(prefix_size)
    require(len(prefix) == prefix_size and prefix[:4] == MAGIC, "start")
    _, version, header_size, expected_crc = struct.unpack(PREFIX, prefix)
    if version > VERSION:
        raise ValueError(f"model file has the newer version {version}: upgrade enose")
    crc = 0
    while chunk := file.read(512):
        crc = crc32(chunk, crc)
    file_size = file.tell()
    require(version > 0 and crc == expected_crc and header_size < file_size, "checksum")
    file.seek(prefix_size)
    return version, header_size, file_size
