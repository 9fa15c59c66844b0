"""Python's expressions as C's, with Python's meaning also where an int has 16 bits."""

import ast
import inspect
import math
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

from enose.backends.c.source import (
    BOOL,
    FLOAT,
    INDEX,
    INT,
    LITERAL,
    NUMBERS,
    SHORT,
    Array,
    Source,
    Type,
)
from enose.backends.c.unit import Unit, identifier

# How tightly an expression binds. C ranks more finely, but compilers warn of relying on that.
CHOICE, LOGIC, COMPARISON, BITS, SUM, PRODUCT, UNARY, ATOM = range(8)

_SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.USub: "-", ast.Invert: "~",
    ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_MATH = {  # with the number of arguments; avr-libc has them all
    **dict.fromkeys(("sqrt", "exp", "log", "log10", "fabs", "sin", "cos", "tan"), 1),
    **dict.fromkeys(("asin", "acos", "atan", "sinh", "cosh", "tanh"), 1),
    **dict.fromkeys(("pow", "atan2", "hypot", "fmod", "ldexp", "copysign"), 2),
}
_TO_INTEGER = {"floor": "floor", "ceil": "ceil", "trunc": "trunc", "round": "lrint"}
_CONVERSIONS = ("bool", "int", "float", "abs", "isfinite", "isnan", "isinf", *_TO_INTEGER)


class Expression(NamedTuple):
    text: str
    type: Type
    binding: int = ATOM

    @property
    def is_narrow(self) -> bool:
        return self.type in NUMBERS[: NUMBERS.index(INT)]

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def symbol_of(operator: ast.AST) -> str:
    return _SYMBOLS.get(type(operator), "")


def wider(*kinds: Type) -> Type:
    return max(kinds, key=NUMBERS.index)


class Expressions:
    """Translates the expressions of one function. A subclass knows its variables and calls."""

    def __init__(self, unit: Unit, source: Source) -> None:
        self.unit = unit
        self.source = source

    def variable(self, node: ast.Name) -> Expression | None:
        raise NotImplementedError

    def call(self, node: ast.Call, function: Any) -> Expression:
        raise NotImplementedError

    def expression(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(value=bool() | int() | float() as value):
                return self._literal(value)
            case ast.Name() if local := self.variable(node):
                return local
            case ast.Attribute() if self._is_local(node):
                return self._field(node)
            case ast.Name() | ast.Attribute():
                return Expression(*self.unit.constant(self.source, node))
            case ast.Subscript():
                return self._element(node)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.UnaryOp(op=ast.Not()):
                return Expression("!" + self.truth(node.operand).within(UNARY), BOOL, UNARY)
            case ast.UnaryOp() if symbol := symbol_of(node.op):
                operand = self.number(node.operand)
                operand = operand if operand.type == LITERAL else self._wide(operand)
                return Expression(symbol + operand.within(ATOM), operand.type, UNARY)
            case ast.BoolOp() if all(self.expression(each).type == BOOL for each in node.values):
                return self.truth(node)
            case ast.Compare():
                sides = pairwise(map(self.number, [node.left, *node.comparators]))
                symbols = [symbol_of(each) or self.source.refuse(node) for each in node.ops]
                return _joined(" && ", list(map(self._compare, symbols, sides)))
            case ast.IfExp():
                return self._choice(node)
            case ast.Call(keywords=[]) if not self._is_local(node.func):
                function = self.source.value_of(node.func)
                return self._built_in(node, function) or self.call(node, function)
        return self.source.refuse(node)

    def number(self, node: ast.expr) -> Expression:
        value = self.expression(node)
        return value if value.type in NUMBERS else self.source.refuse(node, "it is not a number")

    def integer(self, node: ast.expr) -> Expression:
        value = self.number(node)
        return value if value.type != FLOAT else self.source.refuse(node, "it is not an integer")

    def truth(self, node: ast.expr) -> Expression:
        if isinstance(node, ast.BoolOp):
            word = " && " if isinstance(node.op, ast.And) else " || "
            return _joined(word, [self.truth(each) for each in node.values])
        value = self.number(node)
        if value.type == BOOL:
            return value
        return Expression(f"{value.within(SUM)} != 0", BOOL, COMPARISON)

    def cast(self, value: Expression, kind: Type) -> Expression:
        return Expression(f"({self.unit.declare(kind)}){value.within(UNARY)}", kind, UNARY)

    def converted(self, node: ast.expr, kind: Type) -> Expression:
        """A value for a place of a given type. Only an integer's spare bits may be lost."""
        value = self.expression(node)
        are_numbers = value.type in NUMBERS and kind in NUMBERS
        if value.type == kind or (are_numbers and wider(value.type, kind) == kind):
            return value
        if not are_numbers or value.type == FLOAT or kind == BOOL:
            self.source.refuse(node, f"{self.unit.declare(kind)} is expected here")
        return self.cast(value, kind)

    def _is_local(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        return not isinstance(node, ast.Name) or self.variable(node) is not None

    def _wide(self, value: Expression) -> Expression:
        return self.cast(value, INT) if value.is_narrow else value

    def _literal(self, value: float) -> Expression:
        kind = self.unit.number_type(value)
        is_small = kind == INT and value < 2**15
        return Expression(self.unit.literal(value, kind), LITERAL if is_small else kind)

    def _field(self, node: ast.Attribute) -> Expression:
        record = self.expression(node.value)
        if fixed := self.unit.fixed_field(record.type, node.attr):
            return Expression(*fixed)
        kind = self.unit.field_type(record.type, node.attr)
        if kind is None:
            self.source.refuse(node, "it is not an annotated field of a record")
        return Expression(f"{record.within(ATOM)}->{identifier(node.attr)}", kind)

    def _element(self, node: ast.Subscript) -> Expression:
        array, index = self.expression(node.value), self.integer(node.slice)
        if not isinstance(array.type, Array) or isinstance(node.slice, ast.UnaryOp):
            self.source.refuse(node, "only arrays are indexed, and from their start")
        text, kind = f"{array.within(ATOM)}[{index.text}]", array.type.element
        if array.type.is_table:
            text = f"READ_{str(kind).removesuffix('_t').upper()}({text})"
        return Expression(text, kind)

    def _arithmetic(self, node: ast.BinOp) -> Expression:
        symbol = symbol_of(node.op)
        binding = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT}.get(symbol, BITS)
        read = self.number if binding != BITS or isinstance(node.op, ast.Pow) else self.integer
        left, right = read(node.left), read(node.right)
        kinds = {left.type, right.type}
        if isinstance(node.op, ast.FloorDiv | ast.Mod):
            name = "floor_div" if isinstance(node.op, ast.FloorDiv) else "floor_mod"
            return self._helper(name, left, right)
        if isinstance(node.op, ast.Pow) and FLOAT in kinds:
            return self._math("pow", [left, right])
        if not symbol:
            self.source.refuse(node, "C has that only as a power with a float on one side")
        if symbol == "/" and FLOAT not in kinds:
            left = self.cast(left, FLOAT)
        elif right.is_narrow or symbol in ("<<", ">>"):
            # A position that is moved, halved, or is a row times a stride, is still a position.
            moved = symbol in ("+", "-", ">>") and kinds == {INDEX, LITERAL}
            left = left if moved or (kinds == {INDEX} and symbol != "<<") else self._wide(left)
        kind = wider(left.type, INDEX if symbol in ("<<", ">>") else right.type)
        outer, inner = (UNARY, UNARY) if binding == BITS else (binding, binding + 1)
        return Expression(f"{left.within(outer)} {symbol} {right.within(inner)}", kind, binding)

    def _compare(self, symbol: str, sides: tuple[Expression, Expression]) -> Expression:
        left, right = sides
        if left == right and left.type == FLOAT and symbol in ("==", "!="):
            return Expression(f"{'!' * (symbol == '==')}isnan({left.text})", BOOL, UNARY)
        left, right = self._signed(left, right)
        return Expression(f"{left.within(SUM)} {symbol} {right.within(SUM)}", BOOL, COMPARISON)

    def _choice(self, node: ast.IfExp) -> Expression:
        first, second = self._signed(self.expression(node.body), self.expression(node.orelse))
        kinds = {first.type, second.type}
        if len(kinds) > 1 and not kinds <= set(NUMBERS):
            self.source.refuse(node, "its two values differ in type")
        test = self.truth(node.test).within(LOGIC)
        text = f"{test} ? {first.within(LOGIC)} : {second.within(LOGIC)}"
        return Expression(text, wider(*kinds) if len(kinds) > 1 else first.type, CHOICE)

    def _signed(self, first: Expression, second: Expression) -> tuple[Expression, Expression]:
        """On an AVR, a uint16_t would make a plain int beside it unsigned."""
        is_unsigned = SHORT in (first.type, second.type) and second.is_narrow
        return self._wide(first) if is_unsigned else first, second

    def _built_in(self, node: ast.Call, function: Any) -> Expression | None:
        name, count = ast.unparse(node.func), len(node.args)
        if name in ("ptr16", "ptr32") and count == 1:  # viper's view of an array
            return self.expression(node.args[0])
        if function is len and count == 1 and not self._is_local(node.args[0]):
            self.expression(node.args[0])
            return self._literal(len(self.source.value_of(node.args[0])))
        if function not in (int, float, bool) and not inspect.isbuiltin(function):
            return None
        name, values = function.__name__, [self.number(each) for each in node.args]
        if function in (min, max) and count > 1:
            return reduce(lambda first, second: self._helper(name, first, second), values)
        if _MATH.get(name) == count and function.__module__ == math.__name__:
            return self._math(name, values)
        if count != 1 or name not in _CONVERSIONS:
            return None
        (value,) = values
        if name in ("isfinite", "isnan", "isinf"):
            test = f"{name}({(value if value.type == FLOAT else self.cast(value, FLOAT)).text})"
            return Expression(f"(bool){test}" if name == "isinf" else test, BOOL, UNARY)
        if function is bool:
            return self.truth(node.args[0])
        if value.type != FLOAT:
            if function in (abs, float):
                return self._helper(name, value) if function is abs else self.cast(value, FLOAT)
            return value if function is int and value.type != BOOL else self.cast(value, INT)
        if function in (abs, float):
            return self._math("fabs", values) if function is abs else value
        return self.cast(value if function is int else self._math(_TO_INTEGER[name], values), INT)

    def _math(self, name: str, values: list[Expression]) -> Expression:
        arguments = ", ".join(value.text for value in values)
        return Expression(f"{name}f({arguments})", FLOAT)

    def _helper(self, name: str, *values: Expression) -> Expression:
        kind = wider(INT, *(value.type for value in values))
        arguments = ", ".join(value.text for value in values)
        return Expression(f"{self.unit.helper(name, kind)}({arguments})", kind)


def _joined(word: str, tests: list[Expression]) -> Expression:
    if len(tests) == 1:
        return tests[0]
    return Expression(word.join(test.within(COMPARISON) for test in tests), BOOL, LOGIC)
