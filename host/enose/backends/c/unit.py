"""One file of C as it grows: the constants, structs, data and functions asked for so far."""

import ast
import math
import re
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from enose.backends.c.source import (
    BOOL,
    FLOAT,
    INT,
    INT64,
    MICROS,
    NUMBERS,
    Array,
    Source,
    Type,
    docstring_lines,
)

Field = tuple[Type, str]  # a record's class, and a name in it

WIDTH = 100
INDENT = "    "

_RESERVED = re.compile(
    "asm|auto|bool|case|char|const|default|do|double|enum|extern|false|float|goto|inline|int|long"
    "|register|restrict|short|signed|sizeof|static|struct|switch|true|typedef|typeof|union|unsigned"
    "|void|volatile|linux|unix"
)
_BREAK = re.compile(r"[-+*/,;?:&|] ")
# C's own operators and fminf differ from Python's on negative numbers and on NaN.
_HELPERS = {
    "min": "return b < a ? b : a;",
    "max": "return b > a ? b : a;",
    "abs": "return a < 0 ? -a : a;",
    "floor_div": "return ((a < 0) == (b < 0) ? a : a - b + (b < 0 ? -1 : 1)) / b;",
    "floor_mod": "return a % b != 0 && (a < 0) != (b < 0) ? a % b + b : a % b;",
}


def identifier(name: str) -> str:
    return name + "_" if _RESERVED.fullmatch(name) else name


def wrapped(line: str, indent: str = "") -> list[str]:
    """A long line, broken after the commas and operators that are in the fewest brackets."""
    indent = indent or line[: len(line) - len(line.lstrip())] + 2 * INDENT
    ends = [found.end() for found in _BREAK.finditer(line, len(indent) + WIDTH // 5, WIDTH + 1)]
    if len(line) <= WIDTH or not ends or "//" in line:
        return [line]
    end = min(reversed(ends), key=lambda end: line.count("(", 0, end) - line.count(")", 0, end))
    return [line[: end - 1], *wrapped(indent + line[end:], indent)]


class Unit:
    """Holds only what was asked for, down to a struct's fields. It relies on prelude.h.

    `fixed` is the `fixed_fields` of an earlier unit of the same code. They become constants.
    """

    def __init__(self, fixed: dict[Field, Any] | None = None) -> None:
        self.functions: dict[Any, str] = {}  # each Python function's C, callees first
        self.written: set[Field] = set()
        self._fixed = fixed or {}
        self._values: dict[Field, list[Any]] = {}  # in each static record
        self._sources: dict[str, Source] = {}
        self._names: dict[Any, str] = {}
        self._constants: dict[str, str] = {}
        self._helpers: dict[str, str] = {}
        self._fields: dict[type, dict[str, Type]] = {}
        self._roots: list[tuple[str, Any, Type]] = []

    def source(self, module_name: str) -> Source:
        if module_name not in self._sources:
            self._sources[module_name] = Source(module_name)
        return self._sources[module_name]

    def name(self, of: Any, wish: str) -> str:
        """The one name that a thing has in C, which nothing else has."""
        if of not in self._names:
            name, number = identifier(wish), 1
            while name in self._names.values():
                number += 1
                name = f"{wish}_{number}"
            self._names[of] = name
        return self._names[of]

    def declare(self, kind: Type, name: str = "") -> str:
        if isinstance(kind, Array):
            pointer = f"*{name}" if kind.element in NUMBERS else f"const *{name}"
            return "const " * kind.is_table + self.declare(kind.element, pointer)
        if isinstance(kind, type):
            return f"{self.struct_name(kind)} *{name}"
        return f"{kind} {name}".strip()

    def struct_name(self, record: type) -> str:
        self._fields.setdefault(record, {})
        prefix = self.source(record.__module__).prefix.title().replace("_", "")
        own = record.__name__.strip("_")
        return self.name(record, own if own.startswith(prefix) else prefix + own)

    def fixed_field(self, record: Type, field: str) -> tuple[str, Type] | None:
        """The constant or static array that stands for a field, if one does."""
        if not isinstance(record, type) or (record, field) not in self._fixed:
            return None
        source, node = self.source(record.__module__), self._field_nodes(record)[field]
        value, kind = self._fixed[record, field], source.type_of(node.annotation, node)
        wish = f"{_snake_case(self.struct_name(record))}_{field}"
        if isinstance(kind, Array):
            self._roots.append((wish, value, kind))
            return self.name((id(value), kind), wish), kind
        name = self.name((record, field), wish.upper())
        return self._macro(name, value, kind, source.comment_at(node.lineno)), kind

    def fixed_fields(self) -> dict[Field, Any]:
        """What no function changes in a record that does change, where all of its kind agree."""
        self.text()
        changing = {record for record, _ in self.written}
        return {
            field: first
            for field, (first, *others) in self._values.items()
            if field[0] in changing and field not in self.written
            if (isinstance(first, int | float) and set(others) <= {first})
            or (isinstance(first, Sized) and len(first) and not others)
        }

    def field_type(self, record: Type, field: str) -> Type | None:
        """The type of a record's field, which from now on is part of its struct."""
        if not isinstance(record, type):
            return None
        source = self.source(record.__module__)
        if node := self._field_nodes(record).get(field):
            kind = source.type_of(node.annotation, node)
            return self._fields.setdefault(record, {}).setdefault(field, kind)
        return None

    def constant(self, user: Source, node: ast.Name | ast.Attribute) -> tuple[str, Type]:
        """A module's number as a macro, or its tuple of numbers as a table."""
        value = user.value_of(node)
        numbers = value if isinstance(value, tuple) and value else (value,)
        if not all(isinstance(number, int | float) for number in numbers):
            user.refuse(node, "it is not a variable with a value, or a constant of numbers")
        kind = max(map(self.number_type, numbers), key=NUMBERS.index)
        if isinstance(node, ast.Name):
            module_name, name = user.module.__name__, node.id
        else:
            module_name, name = user.value_of(node.value).__name__, node.attr
        while module_name != math.__name__ and name in self.source(module_name).imports:
            module_name, name = self.source(module_name).imports[name]
        if module_name == math.__name__ or (numbers is not value and not math.isfinite(value)):
            return self.literal(value, kind), kind
        source = self.source(module_name)
        name_in_c = self.name((module_name, name), source.prefixed(name).upper())
        remark = source.comment_at(getattr(source.definition(name), "lineno", 0))
        if numbers is value:
            table = Array(FLOAT if kind == FLOAT else INT, True)
            self._constants[name_in_c] = self._array(name_in_c, value, table) + remark
            return name_in_c, table
        return self._macro(name_in_c, value, kind, remark), kind

    def is_constant(self, text: str) -> bool:
        return text in self._constants

    def helper(self, operation: str, kind: Type) -> str:
        name = self.name((operation, kind), f"{operation}_{str(kind).removesuffix('_t')}")
        parameters = [self.declare(kind, each) for each in ("a" if operation == "abs" else "ab")]
        head = f"{self.declare(kind, name)}({', '.join(parameters)})"
        head = ("static APART " if operation.startswith("floor") else "static ") + head
        self._helpers[name] = f"{head} {{\n{INDENT}{_HELPERS[operation]}\n}}"
        return name

    def data(self, record: Any) -> str:
        """A pointer to a record, which is made static with all that it refers to."""
        kind = type(record)
        name = self.name((id(record), kind), _snake_case(self.struct_name(kind)))
        self._roots.append((name, record, kind))
        return "&" + name

    def field(self, record: type, field: str) -> str:
        """The name of a field for C that is not translated, and so may write to it."""
        self.field_type(record, field)
        self.written.add((record, field))
        return identifier(field)

    def member(self, record: Any, field: str) -> str:
        """A field of a static record, to be read."""
        self.field_type(type(record), field)
        return f"{self.data(record)[1:]}.{identifier(field)}"

    def member_line(self, record: type, field: str) -> str:
        remark = self.source(record.__module__).comment_at(self._field_nodes(record)[field].lineno)
        return f"{self.declare(self.field_type(record, field) or '', identifier(field))};{remark}"

    @staticmethod
    def number_type(value: float) -> str:
        if isinstance(value, bool | float):
            return BOOL if isinstance(value, bool) else FLOAT
        return INT if abs(value) < 2**31 else INT64

    def literal(self, value: Any, kind: Type) -> str:
        if kind == FLOAT:
            with np.errstate(over="ignore"):
                number = np.float32(value)
            special = {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}
            return special.get(str(number), f"{number!s}f")
        if kind == BOOL:
            return "true" if value else "false"
        return f"INT64_C({value})" if abs(value) >= 2**31 else str(int(value))

    def text(self) -> str:
        definitions: dict[str, str] = {}
        for root in self._roots:
            self._define(*root, definitions)
        structs: dict[type, str] = {}
        for record in list(self._fields):
            self._struct(record, structs)
        code = "\n\n".join(self.functions.values())
        helpers = [text for name, text in self._helpers.items() if f"{name}(" in code]
        parts = [
            "\n".join(sorted(self._constants.values())),
            *structs.values(),
            *definitions.values(),
        ]
        return "\n\n".join(filter(None, [*parts, *helpers, code]))

    def _macro(self, name: str, value: float, kind: Type, remark: str) -> str:
        text = self.literal(value, kind)
        if kind in (INT, MICROS, INT64):  # as a plain int, it might have 16 bits
            text = f"INT32_C({value})" if kind == INT else f"(({kind}){text})"
        self._constants[name] = f"#define {name} {f'({text})' if value < 0 else text}{remark}"
        return name

    def _field_nodes(self, record: type) -> dict[str, ast.AnnAssign]:
        body = getattr(self.source(record.__module__).definition(record.__name__), "body", ())
        return {ast.unparse(node.target): node for node in body if isinstance(node, ast.AnnAssign)}

    def _used_fields(self, record: type) -> dict[str, Type]:
        used = self._fields.get(record, {})
        return {field: used[field] for field in self._field_nodes(record) if field in used}

    def _struct(self, record: type, structs: dict[type, str]) -> None:
        """A struct that no function writes to is const, so that a compiler can fold it away."""
        if record in structs:
            return
        for kind in self._used_fields(record).values():
            if isinstance(inner := getattr(kind, "element", kind), type):
                self._struct(inner, structs)
        members = [self.member_line(record, field) for field in self._used_fields(record)]
        lines = docstring_lines(self.source(record.__module__).definition(record.__name__))
        changes = any(record is each for each, _ in self.written)
        lines.append("typedef struct {" if changes else "typedef const struct {")
        lines += [INDENT + member for member in members or ["char unused;"]]
        structs[record] = "\n".join([*lines, f"}} {self.struct_name(record)};"])

    def _define(self, wish: str, value: Any, kind: Type, definitions: dict[str, str]) -> str:
        """The initialiser for a value, once whatever it points to has been defined."""
        if value is None or (isinstance(kind, Array) and not len(value)):
            return "0"
        if isinstance(kind, str):
            return self.literal(value, kind) if value else "0"
        name = self.name((id(value), kind), wish)
        if name in definitions:
            pass
        elif isinstance(kind, type):
            start = ""
            for field, of in self._used_fields(kind).items():
                content = getattr(value, field, None)
                self._values.setdefault((kind, field), []).append(content)
                text = self._define(f"{name}_{field}", content, of, definitions)
                start += f"\n{INDENT}.{identifier(field)} = {text}," * (text != "0")
            start = start + "\n" if start else "0"
            definitions[name] = f"static {self.struct_name(kind)} {name} = {{{start}}};"
        elif isinstance(kind.element, type):
            items = [
                self._define(f"{name}_{number}", item, kind.element, definitions)
                for number, item in enumerate(value)
            ]
            head = self.declare(kind.element, f"const {name}[{len(items)}]")
            definitions[name] = _initialised(f"static {head}", items)
        else:
            definitions[name] = self._array(name, value, kind)
        return "&" * isinstance(kind, type) + name

    def _array(self, name: str, values: Sequence[float], kind: Array) -> str:
        head = self.declare(kind.element, f"{name}[{len(values)}]")
        head = f"static const {head} IN_FLASH" if kind.is_table else f"static {head}"
        if not kind.is_table and not any(values):
            return head + ";"
        return _initialised(head, [self.literal(value, kind.element) for value in values])


def _snake_case(name: str) -> str:
    return re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def _initialised(head: str, items: list[str]) -> str:
    if len(line := f"{head} = {{{', '.join(items)}}};") <= WIDTH:
        return line
    step = (WIDTH - len(INDENT)) // (max(map(len, items)) + 2) or 1
    rows = (", ".join(items[start : start + step]) for start in range(0, len(items), step))
    return f"{head} = {{\n" + "".join(f"{INDENT}{row},\n" for row in rows) + "};"
