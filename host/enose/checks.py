"""Checks of the parameters that Python callers give."""

from numbers import Integral, Real

from enose.errors import EnoseError


def check_count(name: str, value: object, least: int = 1, optional: bool = False) -> None:
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise EnoseError(f"`{name}` is {value!r}. Give a whole number, {least} or more.")


def check_positive(name: str, value: object, optional: bool = False) -> None:
    if not (value is None and optional) and not (isinstance(value, Real) and float(value) > 0):
        raise EnoseError(f"`{name}` is {value!r}. Give a number above 0.")


def check_choice(name: str, value: object, choices: tuple) -> None:
    if value not in choices:
        raise EnoseError(f"`{name}` is {value!r}. Give {' or '.join(map(repr, choices))}.")
