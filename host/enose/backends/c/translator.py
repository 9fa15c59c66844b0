"""Python's functions as C's. docs/arduino.md lists the subset; the rest is refused by line."""

import ast
import builtins
import inspect
import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from typing import Any

from enose.backends.c.expressions import SUM, Expression, Expressions, symbol_of, wider
from enose.backends.c.source import (
    INDEX,
    INT,
    LITERAL,
    NUMBERS,
    SHORT,
    VOID,
    Array,
    Type,
    docstring_lines,
)
from enose.backends.c.unit import INDENT, WIDTH, Unit, identifier, wrapped


def call(unit: Unit, function: Callable[..., Any], *arguments: Any, apart: bool = False) -> str:
    """A call in C. The function is added to the unit, with all that it calls.

    An argument is C text, a number, or a record, which is made static as it now stands.
    With `apart`, an AVR's compiler does not inline the function.
    Raises EnoseError, with the file and line, at anything outside the subset.
    """
    callee = _Function(unit, function, ())
    texts = []
    for value, kind in zip(arguments, callee.parameters.values(), strict=True):
        if not isinstance(value, str):
            value = unit.literal(value, kind) if kind in NUMBERS else unit.data(value)
        texts.append(value)
    return f"{callee.add(apart)}({', '.join(texts)})"


class _Function(Expressions):
    def __init__(self, unit: Unit, function: Any, callers: tuple[Any, ...]) -> None:
        super().__init__(unit, unit.source(function.__module__))
        self._function, self._callers = function, callers
        node = self.source.definition(function.__name__)
        if not isinstance(node, ast.FunctionDef) or function.__qualname__ != node.name:
            place = ast.Name(function.__qualname__, lineno=function.__code__.co_firstlineno)
            self.source.refuse(place, "it is not a function at the top level of its module")
        self._node = node
        signature = node.args
        if signature.vararg or signature.kwarg or signature.kwonlyargs or signature.posonlyargs:
            self.source.refuse(node, "it takes only plain parameters")
        for decorator in node.decorator_list:
            if ast.unparse(decorator) not in ("micropython.viper", "micropython.native"):
                self.source.refuse(decorator)
        self.parameters = {
            each.arg: self.source.type_of(each.annotation, each) for each in signature.args
        }
        self.result = self.source.type_of(node.returns, node)
        self._hoisted: dict[str, Type] = {}  # variables that outlive the block that sets them
        self._types: dict[ast.AST, Type] = {}  # of each declaration, wide enough for all it holds

    def add(self, apart: bool = False) -> str:
        name = self.unit.name(self._function, self.source.prefixed(self._node.name))
        if self._function not in self.unit.functions:
            if self.result != VOID and not _returns(self._node.body):
                self.source.refuse(self._node, "it can end without returning a value")
            self._read_names = {node.id for node in _names(self._node, ast.Load)}
            known, body = None, []
            while known != (known := (dict(self._hoisted), dict(self._types))):
                body = self._body()
            declare = self.unit.declare
            parameters = [declare(kind, identifier(each)) for each, kind in self.parameters.items()]
            head = f"{declare(self.result, name)}({', '.join(parameters) or VOID}) {{"
            head = ("static APART " if apart else "static ") + head
            lines = [*docstring_lines(self._node), *wrapped(head), *body, "}"]
            self.unit.functions[self._function] = "\n".join(lines)
        return name

    def variable(self, node: ast.Name) -> Expression | None:
        name = node.id
        if name in self._scope:
            kind = self._types[self._scope[name]]
        elif name in self._out_of_scope:
            kind = self._types[self._out_of_scope[name]]
            self._hoisted.setdefault(name, kind)
        elif name in self._function.__code__.co_varnames:
            self.source.refuse(node, "it is read before it is set")
        else:
            return None
        return Expression(identifier(name), kind)

    def call(self, node: ast.Call, function: Any) -> Expression:
        callers = (*self._callers, self._function)
        if not inspect.isfunction(function) or function in callers:
            why = "it is recursive" if function in callers else "C has no such call"
            self.source.refuse(node, why)
        callee = _Function(self.unit, function, callers)
        if len(node.args) != len(callee.parameters):
            self.source.refuse(node, f"it takes {len(callee.parameters)} arguments")
        arguments = map(self.converted, node.args, callee.parameters.values())
        text = f"{callee.add()}({', '.join(argument.text for argument in arguments)})"
        return Expression(text, callee.result)

    def _body(self) -> list[str]:
        """One try at the body. It may find that a variable must be hoisted, or made wider."""
        arguments: dict[str, ast.AST] = {each.arg: each for each in self._node.args.args}
        self._scope = ChainMap(arguments)
        self._types |= {node: self.parameters[name] for name, node in self._scope.items()}
        self._out_of_scope: dict[str, ast.AST] = {}
        self._fixed = set(self._scope.values())  # declarations whose type is given
        lines = []
        for name, kind in self._hoisted.items():
            self._scope[name] = node = self._first_store(name)
            kind = self._types.setdefault(node, kind)
            lines.append(f"{self.unit.declare(kind, identifier(name))} = 0;")
        has_docstring = ast.get_docstring(self._node) is not None
        body = self._block(self._node.body[has_docstring:], 1)
        code = "\n".join(line.partition("//")[0] for line in body)
        for name in map(identifier, self.parameters):
            if not re.search(rf"(?<![\w>]){name}\b(?! = )", code):
                lines.append(f"(void){name};")
        return [INDENT + line for line in lines] + body

    def _first_store(self, name: str) -> ast.AST:
        return next(node for node in _names(self._node, ast.Store) if node.id == name)

    def _block(self, statements: list[ast.stmt], depth: int) -> list[str]:
        self._scope = self._scope.new_child()
        lines, indent = [], INDENT * depth
        for node in statements:
            above = self.source.lines_above(node.lineno)
            remark = self.source.comment_at(node.lineno)
            head, *rest = self._statement(node, depth)
            if remark and len(indent + head + remark) > WIDTH:
                above, remark = [*above, remark.strip()], ""
            lines += [line and indent + line for line in above] + wrapped(indent + head)
            lines[-1] += remark
            lines += rest
        self._out_of_scope |= self._scope.maps[0]
        self._scope = self._scope.parents
        return lines

    def _statement(self, node: ast.stmt, depth: int) -> list[str]:
        """Its first line, bare, and then any others with their indents."""
        end = INDENT * depth + "}"
        match node:
            case ast.Assign(targets=[first, *others]):
                copied = node.value if isinstance(node.value, ast.Constant | ast.Name) else first
                head = self._assign(first, node.value)
                return [head, *(INDENT * depth + self._assign(each, copied) for each in others)]
            case ast.AnnAssign(value=ast.expr() as value):
                kind = self.source.type_of(node.annotation, node)
                return [self._assign(node.target, value, kind)]
            case ast.AugAssign():
                change = ast.copy_location(ast.BinOp(node.target, node.op, node.value), node)
                text = self._assign(node.target, change)
                if symbol := symbol_of(node.op):
                    place, value_text = self.number(node.target).text, self.number(node.value).text
                    text = f"{place} {symbol}= {value_text};"
                return [text]
            case ast.If():
                head = f"if ({self.truth(node.test).text}) {{"
                lines = [head, *self._block(node.body, depth + 1)]
                if len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
                    head, *rest = self._statement(node.orelse[0], depth)
                    opening = wrapped(f"{end} else {head}")
                    opening[-1] += self.source.comment_at(node.orelse[0].lineno)
                    return lines + opening + rest
                if node.orelse:
                    lines += [end + " else {", *self._block(node.orelse, depth + 1)]
                return [*lines, end]
            case ast.While(orelse=[]):
                head = f"while ({self.truth(node.test).text}) {{"
                return [head, *self._block(node.body, depth + 1), end]
            case ast.For(
                target=ast.Name() as counter, iter=ast.Call(keywords=[]) as steps, orelse=[]
            ):
                head = self._loop_head(node, counter, steps)
                self._scope = self._scope.new_child({counter.id: counter})
                body = self._block(node.body, depth + 1)
                self._scope = self._scope.parents
                self._out_of_scope[counter.id] = counter
                return [head, *body, end]
            case ast.Return(value=None) if self.result == VOID:
                return ["return;"]
            case ast.Return(value=ast.expr() as value):
                return [f"return {self.converted(value, self.result).text};"]
            case ast.Expr(value=ast.Call()):
                return [self.expression(node.value).text + ";"]
            case ast.Break() | ast.Continue():
                return [ast.unparse(node) + ";"]
            case ast.Pass():
                return [";"]
        return self.source.refuse(node)

    def _assign(self, target: ast.expr, value: ast.expr, annotated: Type | None = None) -> str:
        if not isinstance(target, ast.Name):
            if not isinstance(target, ast.Attribute | ast.Subscript):
                self.source.refuse(target, "assign one value at a time")
            holder = self.expression(target.value).type
            if isinstance(holder, Array) and (holder.is_table or holder.element not in NUMBERS):
                self.source.refuse(target, "it is read-only")
            if isinstance(target, ast.Attribute):
                self.unit.written.add((holder, target.attr))
            place = self.expression(target)
            return f"{place.text} = {self.converted(value, place.type).text};"
        name, kind = target.id, annotated or self.expression(value).type
        if kind == VOID:
            self.source.refuse(value, "it has no value")
        is_new = name not in self._scope
        declaration = self._scope.setdefault(name, target)
        known = self._types.setdefault(declaration, INT if kind in (LITERAL, SHORT) else kind)
        is_open = declaration not in self._fixed and (known, kind) != (INDEX, LITERAL)
        if is_open and known in NUMBERS and kind in NUMBERS:
            known = self._types[declaration] = wider(
                known, INT if kind in (LITERAL, SHORT) else kind
            )
        if annotated:
            self._fixed.add(declaration)
        left = self.unit.declare(known, identifier(name)) if is_new else identifier(name)
        # A record may be read only for fields that have become constants.
        may_be_unused = isinstance(known, type) or name not in self._read_names
        unused = f" (void){identifier(name)};" if is_new and may_be_unused else ""
        return f"{left} = {self.converted(value, known).text};{unused}"

    def _loop_head(self, node: ast.For, counter: ast.Name, steps: ast.Call) -> str:
        if self.source.value_of(steps.func) is not range or not 0 < len(steps.args) < 4:
            self.source.refuse(node, "a loop goes over a range")
        changed = {each.id for line in node.body for each in _names(line, ast.Store)}
        if counter.id in self._scope or counter.id in changed:
            self.source.refuse(node, "a loop's variable is only for the loop to set and read")
        zero, one = ast.Constant(0), ast.Constant(1)
        first, limit, step = (*[zero] * (len(steps.args) == 1), *steps.args, one)[:3]
        negated = isinstance(step, ast.UnaryOp) and isinstance(step.op, ast.USub)
        size = step.operand if isinstance(step, ast.UnaryOp) and negated else step
        stride = size.value if isinstance(size, ast.Constant) else self.source.value_of(size)
        if type(stride) is not int or stride <= 0:
            self.source.refuse(node, "a range's step must be a constant")
        kinds = {self.integer(first).type, self.integer(limit).type}
        self._types[counter] = kind = INDEX if kinds - {LITERAL} == {INDEX} else wider(INT, *kinds)
        name, end = identifier(counter.id), self.number(limit)
        start = f"{kind} {name} = {self.number(first).text}"
        is_constant = self.unit.is_constant(end.text)
        if not is_constant and _may_change(limit, node.body, changed):  # Python reads it once
            start, end = f"{start}, {name}_end = {end.text}", Expression(f"{name}_end", kind)
        sign = "+-"[negated]
        advance = name + 2 * sign if stride == 1 else f"{name} {sign}= {stride}"
        return f"for ({start}; {name} {'<>'[negated]} {end.within(SUM)}; {advance}) {{"


def _names(tree: ast.AST, use: type) -> Iterator[ast.Name]:
    return (each for each in ast.walk(tree) if type(each) is ast.Name and type(each.ctx) is use)


def _may_change(limit: ast.expr, body: list[ast.stmt], changed_names: set[str]) -> bool:
    def is_call(node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and ast.unparse(node.func) not in vars(builtins)

    inside = [node for statement in body for node in ast.walk(statement)]
    stored = {
        node.attr for node in inside if type(node) is ast.Attribute and type(node.ctx) is ast.Store
    }
    return any(
        is_call(node)
        or isinstance(node, ast.Subscript)
        or (isinstance(node, ast.Attribute) and (node.attr in stored or any(map(is_call, inside))))
        or (isinstance(node, ast.Name) and node.id in changed_names)
        for node in ast.walk(limit)
    )


def _returns(body: list[ast.stmt]) -> bool:
    match body[-1]:
        case ast.If(body=first, orelse=[_, *_] as second):
            return _returns(first) and _returns(second)
        case ast.While(test=ast.Constant(value=True)) as loop:
            return not any(isinstance(node, ast.Break) for node in ast.walk(loop))
    return isinstance(body[-1], ast.Return | ast.Raise)
