"""File operations that `enose flash` runs on the board. Sent over the REPL, and never stored."""

import binascii
import hashlib
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

CHUNK_BYTES = 512
_IS_FOLDER = 0x4000


def exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True


def print_digests(path: str) -> None:
    """A line with the SHA-256 and the path of each file at or under `path`."""
    if not exists(path):
        return
    if os.stat(path)[0] & _IS_FOLDER:
        for name in os.listdir(path):
            print_digests(path + "/" + name)
        return
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
    print(binascii.hexlify(digest.digest()).decode(), path)


def create(path: str) -> "BinaryIO":
    """Open a file to be written, making the folders above it."""
    parts = path.split("/")
    for depth in range(1, len(parts)):
        folder = "/".join(parts[:depth])
        if not exists(folder):
            os.mkdir(folder)
    return open(path, "wb")


def copy(source: str, target: str) -> None:
    with open(source, "rb") as original, create(target) as duplicate:
        while chunk := original.read(CHUNK_BYTES):
            duplicate.write(chunk)


def remove(path: str) -> None:
    """Delete a file, and the folders above it that this empties."""
    if exists(path):
        os.remove(path)
        while (path := path.rpartition("/")[0]) and not os.listdir(path):
            os.rmdir(path)


def replace(source: str, target: str) -> None:
    # MicroPython's rename replaces the target. CPython's, under the simulator on Windows, won't.
    getattr(os, "replace", os.rename)(source, target)
