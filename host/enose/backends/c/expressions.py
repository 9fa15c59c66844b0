"""Python's expressions as C's, with Python's meaning also where an int has 16 bits."""

import ast
import inspect
import math
from functools import reduce
from typing import Any, NamedTuple

from enose.backends.c.source import (
    BOOL,
    FLOAT,
    INT,
    INT64,
    MICROS,
    NUMBERS,
    SHORT,
    Array,
    Source,
    Type,
)
from enose.backends.c.unit import Unit, identifier

# How tightly an expression binds. C ranks more finely, but compilers warn of relying on that.
CHOICE, LOGIC, COMPARISON, BITS, SUM, PRODUCT, UNARY, ATOM = range(8)

OPERATORS = {
    ast.Add: ("+", SUM),
    ast.Sub: ("-", SUM),
    ast.Mult: ("*", PRODUCT),
    ast.Div: ("/", PRODUCT),
    ast.LShift: ("<<", BITS),
    ast.RShift: (">>", BITS),
    ast.BitAnd: ("&", BITS),
    ast.BitOr: ("|", BITS),
    ast.BitXor: ("^", BITS),
}
_COMPARISONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_MATH = {  # with the number of arguments; avr-libc has them all
    **dict.fromkeys(("sqrt", "exp", "log", "log10", "fabs", "sin", "cos", "tan"), 1),
    **dict.fromkeys(("asin", "acos", "atan", "sinh", "cosh", "tanh"), 1),
    **dict.fromkeys(("pow", "atan2", "hypot", "fmod", "copysign"), 2),
}
_TO_INTEGER = {"floor": "floor", "ceil": "ceil", "trunc": "trunc", "round": "lrint"}


class Expression(NamedTuple):
    text: str
    type: Type
    binding: int = ATOM
    narrow: bool = False  # C would work it out as a plain int, which has 16 bits on an AVR

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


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
                record = self.expression(node.value)
                kind = self.unit.field_type(record.type, node.attr)
                if kind is None:
                    self.source.refuse(node, "it is not an annotated field of a record")
                text = f"{record.within(ATOM)}->{identifier(node.attr)}"
                return Expression(text, kind, narrow=kind == BOOL)
            case ast.Name() | ast.Attribute():
                name, kind = self.unit.constant(self.source, node)
                return Expression(name, kind, narrow=kind == BOOL)
            case ast.Subscript():
                return self._element(node)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.UnaryOp(op=ast.Not()):
                return Expression("!" + self.truth(node.operand).within(UNARY), BOOL, UNARY, True)
            case ast.UnaryOp(op=ast.USub() | ast.Invert()):
                operand, sign = self.number(node.operand), "-~"[isinstance(node.op, ast.Invert)]
                if operand.narrow and not isinstance(node.operand, ast.Constant):
                    operand = self.cast(operand, INT)
                return operand._replace(text=sign + operand.within(ATOM), binding=UNARY)
            case ast.BoolOp() if all(self.expression(each).type == BOOL for each in node.values):
                return self.truth(node)
            case ast.Compare():
                pairs = zip(
                    [node.left, *node.comparators], node.ops, node.comparators, strict=False
                )
                return _joined(" && ", [self._compare(node, *pair) for pair in pairs])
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
        return Expression(f"{value.within(SUM)} != 0", BOOL, COMPARISON, True)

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

    def _literal(self, value: float) -> Expression:
        kind = self.unit.number_type(value)
        return Expression(self.unit.literal(value, kind), kind, narrow=kind in (BOOL, INT))

    def _element(self, node: ast.Subscript) -> Expression:
        array, index = self.expression(node.value), self.integer(node.slice)
        if not isinstance(array.type, Array) or isinstance(node.slice, ast.UnaryOp):
            self.source.refuse(node, "only arrays are indexed, and from their start")
        text, kind = f"{array.within(ATOM)}[{index.text}]", array.type.element
        if array.type.is_table:
            text = f"READ_{str(kind).removesuffix('_t').upper()}({text})"
        return Expression(text, kind, narrow=kind == SHORT)

    def _arithmetic(self, node: ast.BinOp) -> Expression:
        symbol, binding = OPERATORS.get(type(node.op), ("", BITS))
        if isinstance(node.op, ast.Pow):
            left, right = self.number(node.left), self.number(node.right)
            if wider(left.type, right.type) != FLOAT:
                self.source.refuse(node, "a power needs a float on one side")
            return self._math("pow", [left, right])
        read = self.integer if binding == BITS else self.number
        left, right = read(node.left), read(node.right)
        is_shift = symbol in ("<<", ">>")
        kind = wider(INT, left.type, INT if is_shift else right.type)
        if isinstance(node.op, ast.FloorDiv | ast.Mod):
            name = "floor_div" if isinstance(node.op, ast.FloorDiv) else "floor_mod"
            return self._helper(name, left, right)
        if not symbol:
            self.source.refuse(node)
        if symbol == "/" and kind != FLOAT:
            left, kind = self.cast(left, FLOAT), FLOAT
        elif left.narrow and (right.narrow or is_shift):
            left = self.cast(left, kind)
        outer, inner = (UNARY, UNARY) if binding == BITS else (binding, binding + 1)
        return Expression(f"{left.within(outer)} {symbol} {right.within(inner)}", kind, binding)

    def _compare(
        self, node: ast.Compare, first: ast.expr, op: ast.cmpop, second: ast.expr
    ) -> Expression:
        symbol = _COMPARISONS.get(type(op)) or self.source.refuse(node)
        left, right = self.number(first), self.number(second)
        if left == right and left.type == FLOAT and symbol in ("==", "!="):
            return Expression(f"{'!' * (symbol == '==')}isnan({left.text})", BOOL, UNARY, True)
        if left.narrow and right.narrow:
            left = self.cast(left, INT)
        return Expression(
            f"{left.within(SUM)} {symbol} {right.within(SUM)}", BOOL, COMPARISON, True
        )

    def _choice(self, node: ast.IfExp) -> Expression:
        first, second = self.expression(node.body), self.expression(node.orelse)
        kind = first.type
        if kind in NUMBERS and second.type in NUMBERS:
            kind = wider(kind, second.type)
        elif kind != second.type:
            self.source.refuse(node, "its two values differ in type")
        if first.narrow and second.narrow and SHORT in (first.type, second.type):
            first, kind = self.cast(first, INT), INT
        test = self.truth(node.test).within(LOGIC)
        text = f"{test} ? {first.within(LOGIC)} : {second.within(LOGIC)}"
        return Expression(text, kind, CHOICE, first.narrow and second.narrow)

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
        if count != 1:
            return None
        if name in ("isfinite", "isnan", "isinf"):
            test = f"{name}({self.converted(node.args[0], FLOAT).text})"
            return (
                Expression(f"{test} != 0", BOOL, COMPARISON, True)
                if name == "isinf"
                else Expression(test, BOOL, narrow=True)
            )
        if function is bool:
            return self.truth(node.args[0])
        if function is float:
            return values[0] if values[0].type == FLOAT else self.cast(values[0], FLOAT)
        if function is abs:
            return (
                self._math("fabs", values)
                if values[0].type == FLOAT
                else self._helper(name, *values)
            )
        if function is int or name in _TO_INTEGER:
            if values[0].type in (INT, MICROS, INT64):
                return values[0]
            return self.cast(
                values[0] if function is int else self._math(_TO_INTEGER[name], values), INT
            )
        return None

    def _math(self, name: str, values: list[Expression]) -> Expression:
        arguments = ", ".join(value.text for value in values)
        return Expression(f"{name}{self.unit.float_suffix}({arguments})", FLOAT)

    def _helper(self, name: str, *values: Expression) -> Expression:
        kind = wider(INT, *(value.type for value in values))
        arguments = ", ".join(value.text for value in values)
        return Expression(f"{self.unit.helper(name, kind)}({arguments})", kind)


def _joined(word: str, tests: list[Expression]) -> Expression:
    if len(tests) == 1:
        return tests[0]
    return Expression(word.join(test.within(COMPARISON) for test in tests), BOOL, LOGIC, True)
