"""A module without what only a reader or the host needs.

MicroPython holds a file's whole parse tree while it compiles, docstrings included. And it keeps
each name that it has ever parsed, even one in an annotation.
"""

import ast

_HOST_FLAGS = ("TYPE_CHECKING", "ON_HOST")


def stripped(source: bytes) -> ast.Module:
    """A module without comments, docstrings, types and host-only blocks."""
    return _Stripper().visit(ast.parse(source))


def source_of(tree: ast.Module) -> bytes:
    return (ast.unparse(ast.fix_missing_locations(tree)) + "\n").encode()


class _Stripper(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        if isinstance(node.test, ast.Name) and node.test.id in _HOST_FLAGS:
            return node.orelse
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        return None if ast.unparse(node.targets[0]) in _HOST_FLAGS else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and ast.Assign([node.target], node.value, lineno=node.lineno)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if "micropython.viper" not in map(ast.unparse, node.decorator_list):  # it needs them
            node.returns = None
            for argument in node.args.args:
                argument.annotation = None
        return self.generic_visit(node)
