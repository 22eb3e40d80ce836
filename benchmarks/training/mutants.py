"""Every one-step break of a Python file: a dropped statement, a flipped test, another constant, and so on."""

import ast
import copy
from collections.abc import Iterator
from typing import NamedTuple

OTHER_OPERATOR: dict[type[ast.AST], type[ast.operator]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
}


class Mutant(NamedTuple):
    line: int
    old: str
    new: str
    source: str


def mutants(source: str) -> Iterator[Mutant]:
    for node in _behaviour(ast.parse(source)):
        if isinstance(node, ast.expr | ast.stmt):
            for other in _replacements(node):
                new = ast.unparse(other)
                yield Mutant(node.lineno, ast.unparse(node), new, _spliced(source, node, new))


def _behaviour(node: ast.AST) -> Iterator[ast.AST]:
    """Leaves out what only words a message."""
    is_message = isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr)
    is_log = isinstance(node, ast.Expr) and ast.unparse(node).startswith(("logging.", "warnings."))
    is_repr = isinstance(node, ast.FunctionDef) and node.name == "__repr__"
    if not (is_message or is_log or is_repr):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _behaviour(child)


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case (
            ast.Expr(value=ast.Call())
            | ast.Delete()
            | ast.AugAssign()
            | ast.Assign(targets=[ast.Attribute()])
        ):
            yield ast.Pass()
        case ast.Compare():
            yield ast.UnaryOp(ast.Not(), node)
        case ast.UnaryOp(op=ast.Not()):
            yield node.operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(value=float(value)):
            yield ast.Constant(value * 0.9 or 0.01)
        case ast.BinOp() if type(node.op) in OTHER_OPERATOR:
            yield ast.BinOp(node.left, OTHER_OPERATOR[type(node.op)](), node.right)
        case ast.Call(func=ast.Attribute(attr="deepcopy"), args=[original]):
            yield original
        case ast.Call():
            for keyword in node.keywords:
                yield ast.Call(
                    node.func, node.args, [other for other in node.keywords if other is not keyword]
                )
            if len(node.args) == 2:
                swapped = copy.copy(node)
                swapped.args = node.args[::-1]
                yield swapped


def _spliced(source: str, node: ast.expr | ast.stmt, text: str) -> str:
    lines = source.encode().splitlines(keepends=True)
    before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    last = node.end_lineno or node.lineno
    after = lines[last - 1][node.end_col_offset :] + b"".join(lines[last:])
    return before.decode() + (f"({text})" if isinstance(node, ast.expr) else text) + after.decode()
