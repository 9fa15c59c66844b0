"""Short names, which all modules share, for what only one module or one function knows.

MicroPython keeps each name that it has parsed, at about 20 bytes of heap apiece.
"""

import ast
import builtins
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, count

_BUILT_IN = set(dir(builtins))
# Those of `math`, `cmath` and built-in methods are in MicroPython's ROM, and so cost nothing.
_FREE_NAMES = (
    "pi cos erf sin tan tau acos asin atan ceil cosh erfc fabs fmod log2 modf rect sinh tanh acosh "
    "asinh atan2 atanh expm1 frexp gamma isinf log10 polar rfind trunc union upper lgamma rindex "
    "rstrip center degrees discard isalpha isclose isdigit islower isspace isupper popitem radians"
)


def bound_names(tree: ast.AST) -> set[str]:
    """The names that are given a value anywhere in a tree, less those declared `global`."""
    nodes = list(ast.walk(tree))
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return set(filter(None, map(_bound_by, nodes))) - declared


def global_names(tree: ast.Module) -> set[str]:
    """A module's functions and classes, and what it assigns or imports outside any block."""
    names = set()
    for top in tree.body:
        if isinstance(top, ast.FunctionDef | ast.ClassDef):
            names.add(top.name)
        for node in getattr(top, "targets", None) or getattr(top, "names", ()):
            names |= bound_names(node)
    return names


def own_names(source: bytes) -> set[str]:
    """A module's functions, and the fields that it both declares and sets.

    A field that it does not set may be filled by name, from a model file.
    """
    tree = ast.parse(source)
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    stored = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    members = [node for top in tree.body if isinstance(top, ast.ClassDef) for node in top.body]
    fields = {ast.unparse(node.target) for node in members if isinstance(node, ast.AnnAssign)}
    functions = {top.name for top in tree.body if isinstance(top, ast.FunctionDef)}
    others = {node.name for node in ast.walk(tree) if isinstance(node, ast.alias)} | _BUILT_IN
    others |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg}
    return ((fields & stored) | (functions - {node.attr for node in attributes})) - others


def shorten_names(trees: Mapping[ast.Module, set[str]], callers: Collection[ast.Module]) -> None:
    """Rename private names, local variables and arguments. `callers` must go on working.

    Each tree comes with further names that count as private if no other module mentions them.
    """
    mentions = Counter(name for tree in [*trees, *callers] for name in _mentioned(tree))
    nodes = [node for tree in trees for node in ast.walk(tree)]
    theirs = [node for tree in callers for node in ast.walk(tree)]
    classes = {node.name for node in nodes if isinstance(node, ast.ClassDef)}
    fixed = {node.attr for node in theirs if isinstance(node, ast.Attribute)}
    fixed |= {node.name for node in theirs if isinstance(node, ast.FunctionDef)}
    for node in nodes + theirs:
        match node:
            case ast.Attribute(ast.Name(owner)) if owner == "self" or owner in classes:
                pass
            case ast.Attribute(attr=name) | ast.alias(name) | ast.keyword(str(name)):
                fixed.add(name)
    bases = {ast.unparse(base) for node in nodes for base in getattr(node, "bases", ())}
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    in_use = mentions.keys() | {node.id for node in nodes if isinstance(node, ast.Name)}
    free = [name for name in _FREE_NAMES.split() if name not in in_use]
    for tree, own in trees.items():
        # A subclass in another module might be given the same short names as its base.
        if not any(_has_private_members(top) for top in tree.body if _bound_by(top) in bases):
            unshared = {name for name in own if mentions[name] == 1}
            _shorten_private_names(tree, fixed, unshared, free)
        outer = global_names(tree) | _BUILT_IN
        for top in tree.body:
            for node in top.body if isinstance(top, ast.ClassDef) else [top]:
                if isinstance(node, ast.FunctionDef):
                    _shorten_locals(node, outer, fixed | attributes, free)


def _has_private_members(definition: ast.stmt) -> bool:
    names = (getattr(node, "attr", None) or _bound_by(node) for node in ast.walk(definition))
    return any(name and _is_private(name) for name in names)


def _is_private(name: str) -> bool:
    return name[0] == "_" and name[-1] != "_"


def _mentioned(tree: ast.Module) -> set[str]:
    """The names by which a module may reach into another."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name) | ast.Constant(str(name)):
                names.add(name)
            case ast.FunctionDef(name) | ast.keyword(str(name)):
                names.add(name)
    return names


def _shorten_private_names(
    tree: ast.Module, fixed: set[str], unshared: set[str], free: list[str]
) -> None:
    nodes = list(ast.walk(tree))
    own = global_names(tree) | {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    private = unshared | {name for name in own - fixed if _is_private(name)}
    _rename(
        nodes, dict(zip(sorted(private), _short_names(free, ()), strict=False)), attributes=True
    )


def _shorten_locals(
    function: ast.FunctionDef, outer: set[str], kept: set[str], free: list[str]
) -> None:
    """An argument whose name is `kept` anyway costs nothing, and can still be given by keyword."""
    nodes = list(ast.walk(function))
    arguments = {node.arg for node in nodes if isinstance(node, ast.arg)}
    imported = {node.name for node in nodes if isinstance(node, ast.alias)}
    own = bound_names(function) - outer - imported - (arguments & kept) - {function.name, "self"}
    taken = {node.id for node in nodes if isinstance(node, ast.Name)} | {function.name}
    _rename(
        nodes, dict(zip(sorted(own), _short_names(free, taken), strict=False)), attributes=False
    )


def _short_names(free: list[str], taken: Collection[str]) -> Iterator[str]:
    numbered = (f"_{number}" for number in count())
    return (name for name in chain(free, numbered) if name not in taken)


def _rename(nodes: Iterable[ast.AST], short: dict[str, str], attributes: bool) -> None:
    for node in nodes:
        match node:
            case ast.Name(name):
                node.id = short.get(name, name)
            case ast.arg(name):
                node.arg = short.get(name, name)
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.ExceptHandler(name=str(name)):
                node.name = short.get(name, name)
            case ast.Global(names) | ast.Nonlocal(names):
                node.names = [short.get(name, name) for name in names]
            case ast.alias(asname=str(name)):
                node.asname = short.get(name, name)
            case ast.Attribute(attr=name) if attributes:
                node.attr = short.get(name, name)


def _bound_by(node: ast.AST) -> str | None:
    match node:
        case ast.alias(name, asname):
            return asname or name.partition(".")[0]
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return name
        case ast.FunctionDef() | ast.ClassDef() | ast.ExceptHandler():
            return node.name
    return None
