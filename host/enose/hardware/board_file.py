"""Reading board files: those that ship with enose, by name, and the user's own, by path."""

import difflib
import logging
import os
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from enose.decoding import decoded_text
from enose.errors import EnoseError
from enose.hardware.board import VERSION, BoardFile
from enose.hardware.checks import problems
from enose.hardware.chips import chip_name
from enose.hardware.sensor_chips import KINDS

MAX_BYTES = 256_000
# The keys whose values are fixed words, and how those are spelt.
_SPELLING: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("kind", "mode", "readings", "active_low"), str.lower),
    "led": str.upper,
    "chip": chip_name,
    "unit": lambda unit: unit.upper() if len(unit) == 1 else unit.lower(),
}


def shipped_boards() -> dict[str, Traversable]:
    files = sorted(resources.files("enose_boards").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): file for file in files if file.name.endswith(".toml")}


def load_board(
    board: str | os.PathLike[str] | BoardFile, other_names: tuple[str, ...] = ()
) -> BoardFile:
    """The checked board of this name or file. If it is neither, `other_names` are offered too."""
    if isinstance(board, BoardFile):
        return board
    shipped = shipped_boards()
    file = Path(board) if Path(board).is_file() else shipped.get(str(board))
    if file is None:
        raise EnoseError(
            f"{board} is neither a board file nor a board that enose knows. "
            f"Give the path of a .toml file, or one of: {', '.join([*other_names, *shipped])}."
        )
    loaded = _convert(_read_toml(file), str(board))
    logging.getLogger(__name__).info("Read the board %s from %s", loaded.name, file)
    if found := problems(loaded):
        raise EnoseError("\n".join(f"{board}: {problem}" for problem in found))
    return loaded


def _read_toml(file: Traversable) -> dict[str, Any]:
    with file.open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise EnoseError(f"{file} is over {MAX_BYTES // 1000} kB. Give the path of a board file.")
    text = unicodedata.normalize("NFC", decoded_text(content)).replace("\N{NO-BREAK SPACE}", " ")
    try:
        return _respelt(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise EnoseError(
            f"{file} is not valid TOML: {error}. Mend that line; numbers are written "
            'like 10000 or 3.3, with no unit, and text in "straight quotes".'
        ) from None


def _convert(document: dict[str, Any], source: str) -> BoardFile:
    version = document.get("version", VERSION)
    if str(version).isdecimal() and int(version) > VERSION:
        raise EnoseError(
            f"{source} is a board file of version {version}, and this enose reads version "
            f"{VERSION}. Upgrade enose."
        )
    if isinstance(document.get("sht31"), dict) and isinstance(document.get("adcs"), dict):
        document["adcs"]["sht31"] = document.pop("sht31") | {"kind": "sht31"}  # as 0.2.0 had it
    try:
        return msgspec.convert(document, BoardFile, strict=False)  # a number may be in quotes
    except msgspec.ValidationError as error:
        raise EnoseError(f"{source}: {_explain(str(error))}") from None


def _respelt(value: Any, key: str = "") -> Any:
    """People write the names of chips as their makers do."""
    if isinstance(value, dict):
        return {name: _respelt(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_respelt(each, key) for each in value]
    return _SPELLING[key](value) if isinstance(value, str) and key in _SPELLING else value


def _explain(message: str) -> str:
    """Adds the cure to one of msgspec's messages, and counts list entries from 1 as people do."""
    message = re.sub(r"\[(\d+)\]", lambda match: f"[entry {int(match[1]) + 1}]", message)
    message = message.replace("`$.", "`").replace("Object contains unknown field", "Unknown key")
    keys = dict(_keys(BoardFile))
    if wrong_word := re.match(r"Invalid (?:enum )?value .*[`.](\w+)`$", message):
        words = KINDS if wrong_word[1] == "kind" else _words(keys[wrong_word[1]])
        return f"{message}. Use one of: {', '.join(words)}."
    if unknown := re.match(r"Unknown key `(.*?)`", message):
        if unknown[1] in keys:
            return f"{message}. It belongs to another table: move it there (docs/hardware.md)."
        if close := difflib.get_close_matches(unknown[1].lower(), keys, n=1):
            return f"{message}. Did you mean `{close[0]}`?"
    return f"{message}. docs/hardware.md lists each key with its unit and values."


def _keys(annotation: Any) -> Iterator[tuple[str, Any]]:
    """The keys of all the tables within a type, each with its own type."""
    if hasattr(annotation, "__struct_fields__"):
        for field in msgspec.structs.fields(annotation):
            yield field.name, field.type
            yield from _keys(field.type)
    for argument in get_args(annotation):
        yield from _keys(argument)


def _words(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [word for argument in get_args(annotation) for word in _words(argument)]
