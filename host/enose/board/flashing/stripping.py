"""Source as a board gets it: the same program, less all that only costs it memory.

MicroPython holds a file's whole parse tree while it compiles, docstrings included. And it keeps
each name that it has ever parsed, even that of a local variable or in an annotation.
"""

import ast
import builtins
from itertools import count

_HOST_FLAGS = ("TYPE_CHECKING", "ON_HOST")


def stripped(source: bytes) -> bytes:
    """A module without comments, docstrings, types and host-only blocks, and with short locals."""
    tree = ast.parse(source)
    used_before = _names(tree, ast.Load)
    tree = _Stripper().visit(tree)
    _Unused(used_before - _names(tree, ast.Load)).visit(tree)
    functions = [
        node
        for top in tree.body
        for node in (top.body if isinstance(top, ast.ClassDef) else [top])
        if isinstance(node, ast.FunctionDef)
    ]
    outer = set(dir(builtins))
    for top in tree.body:
        outer |= {top.name} if isinstance(top, ast.FunctionDef | ast.ClassDef) else _bound(top)
    for function in functions:
        _shorten_locals(function, outer)
    return (ast.unparse(tree) + "\n").encode()


def _names(tree: ast.AST, context: type[ast.expr_context]) -> set[str]:
    nodes = ast.walk(tree)
    return {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is context}


def _declared(tree: ast.AST) -> set[str]:
    """The names that are bound, but not as plain local variables."""
    names: set[str | None] = set()
    for node in ast.walk(tree):
        match node:
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.ClassDef():
                names.update({node.name}, _names(node, ast.Store))
            case ast.Global() | ast.Nonlocal():
                names.update(node.names)
            case ast.arg(arg=name) | ast.FunctionDef(name=name) | ast.ExceptHandler(name=name):
                names.add(name)
    return set(filter(None, names))


def _bound(tree: ast.AST) -> set[str]:
    return _names(tree, ast.Store) | _declared(tree)


def _shorten_locals(function: ast.FunctionDef, outer: set[str]) -> None:
    """All functions then share a few names. Arguments keep theirs, for calls by keyword."""
    own = _names(function, ast.Store) - _declared(function) - outer
    short = dict(zip(sorted(own), (f"_{number}" for number in count()), strict=False))
    for node in ast.walk(function):
        if isinstance(node, ast.Name):
            node.id = short.get(node.id, node.id)


class _Pruner(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
        return node


class _Stripper(_Pruner):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        if isinstance(node.test, ast.Name) and node.test.id in _HOST_FLAGS:
            return node.orelse
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and ast.Assign([node.target], node.value, lineno=node.lineno)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if not node.decorator_list:  # viper compiles by the annotations
            node.returns = None
            for argument in node.args.args:
                argument.annotation = None
        return self.generic_visit(node)


class _Unused(_Pruner):
    """Drops the imports and flags that only what was stripped had a use for."""

    def __init__(self, names: set[str]) -> None:
        self._names = names

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        node.names = [each for each in node.names if (each.asname or each.name) not in self._names]
        return node if node.names else None

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        return None if _names(node, ast.Store) == {"TYPE_CHECKING"} else node
