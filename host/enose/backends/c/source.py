"""A Python module as the translator reads it: its syntax, its comments, and what its names mean."""

import ast
import builtins
import importlib
import inspect
import io
import tokenize
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from enose.errors import EnoseError

VOID = "void"
# Ever wider. C works out those before INT as plain ints, which have 16 bits on an AVR.
NUMBERS = ("bool", "small literal", "uint16_t", "int", "int32_t", "micros_t", "int64_t", "float")
BOOL, LITERAL, SHORT, INDEX, INT, MICROS, INT64, FLOAT = NUMBERS


@dataclass(frozen=True)
class Array:
    element: "Type"
    is_table: bool = False  # read-only, and in flash on an AVR


Type = str | Array | type  # a number, an array, or a record's class

_ANNOTATIONS: dict[str, Type] = {
    "None": VOID,
    "bool": BOOL,
    "Index": INDEX,
    "int": INT,
    "Micros": MICROS,
    "Int64": INT64,
    "float": FLOAT,
    "Floats": Array(FLOAT),
    "Ints": Array(INT),
    "Shorts": Array(SHORT),
    "FloatTable": Array(FLOAT, True),
    "IntTable": Array(INT, True),
    "ShortTable": Array(SHORT, True),
    "ptr16": Array(SHORT),
    "ptr32": Array(INT),
}


class Source:
    def __init__(self, module_name: str) -> None:
        self.module = importlib.import_module(module_name)
        self.path = Path(inspect.getfile(self.module))
        self.prefix = module_name.rpartition(".")[2].lstrip("_0123456789") or "own"
        text = inspect.getsource(self.module)
        self.lines = text.split("\n")
        self.tree = ast.parse(text)
        nodes = list(ast.walk(self.tree))
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        self._comments = {
            token.start[0]: token.string[1:] for token in tokens if token.type == tokenize.COMMENT
        }
        self._aliases = {
            ast.unparse(node.target): node.value
            for node in nodes
            if isinstance(node, ast.AnnAssign)
            and node.value
            and "TypeAlias" in ast.unparse(node.annotation)
        }
        self.imports = {
            alias.asname or alias.name: (node.module, alias.name)
            for node in nodes
            if isinstance(node, ast.ImportFrom) and node.module and not node.level
            for alias in node.names
        }

    def prefixed(self, name: str) -> str:
        """A name of the module's with the module's own before it, as C has one namespace."""
        name = name.strip("_")
        return name if name.lower().startswith(self.prefix + "_") else f"{self.prefix}_{name}"

    def refuse(self, node: ast.AST, why: str = "it is outside the subset") -> NoReturn:
        code = ast.unparse(node).partition("\n")[0]
        place = f"{self.path}, line {getattr(node, 'lineno', 1)}"
        raise EnoseError(f'{place}: "{code}" cannot be translated to C: {why}.')

    def definition(self, name: str) -> Any:
        """The module's own statement that binds a name, or None."""
        for node in reversed(self.tree.body):
            targets = [getattr(node, "target", node), *getattr(node, "targets", ())]
            if any(name == getattr(each, "id", getattr(each, "name", None)) for each in targets):
                return node
        return None

    def value_of(self, node: ast.expr) -> Any:
        """What a global name, or a name in a module, stands for."""
        if isinstance(node, ast.Name):
            for scope in (self.module, builtins):
                if hasattr(scope, node.id):
                    return getattr(scope, node.id)
            if node.id in self.imports:  # under TYPE_CHECKING
                module_name, name = self.imports[node.id]
                return getattr(importlib.import_module(module_name), name, None)
        elif isinstance(node, ast.Attribute) and inspect.ismodule(of := self.value_of(node.value)):
            return getattr(of, node.attr, None)
        return None

    def type_of(self, annotation: ast.expr | None, where: ast.AST) -> Type:
        if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
            annotation = ast.parse(annotation.value, mode="eval").body
        if annotation is None:
            self.refuse(where, "it needs a type annotation")
        annotation = self._aliases.get(ast.unparse(annotation), annotation)
        name = ast.unparse(annotation)
        if name in _ANNOTATIONS:
            return _ANNOTATIONS[name]
        if isinstance(annotation, ast.Subscript) and name.startswith("list["):
            return Array(self.type_of(annotation.slice, where))
        record = self.value_of(annotation)
        if (
            not isinstance(record, type)
            or record.__bases__ != (object,)
            or record in vars(builtins).values()
        ):
            self.refuse(where, f"{name} is not a number, an array or a record")
        return record

    def comment_at(self, line: int) -> str:
        """The comment that ends a line, as C after a gap. Notes to linters are left out."""
        text = self._comments.get(line, "").strip()
        return "" if not text or text.startswith(("type:", "noqa")) else f"  {comment(text)}"

    def lines_above(self, line: int) -> list[str]:
        """The comments and blank lines that lead up to a line."""
        first = line
        while first > 1 and self.lines[first - 2].lstrip()[:1] in ("", "#"):
            first -= 1
        return [self.comment_at(each).strip() for each in range(first, line)]


def comment(text: str) -> str:
    """One line of comment. A backslash at its end, or the trigraph of one, would eat the next."""
    return ("// " + text.replace("??", "? ?")).rstrip("\\ \t")


def docstring_lines(node: ast.FunctionDef | ast.ClassDef) -> list[str]:
    return [comment(line) for line in (ast.get_docstring(node) or "").splitlines()]
