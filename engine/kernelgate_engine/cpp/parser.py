"""Expressions and type names, from prepared code."""

import re
from functools import lru_cache

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.code import TOO_DEEP, excerpt, group_end, split_list
from kernelgate_engine.cpp.limits import MAX_BRACKET_DEPTH, NotUnderstood
from kernelgate_engine.cpp.operators import PRECEDENCE
from kernelgate_engine.cpp.values import Number, Text

_TOKEN = re.compile(
    r"""\s*+([A-Za-z_]\w*+|\d[\w.@]*+|["']\w*+["'](?:@\d++)?|\.\.\.|->|::|\+\+|--|&&|\|\||<<|[-+*/%&|^!=<]=|\S)"""
)
_METHOD = re.compile(r"\s*+(?:\.|->)\s*+(\w++)\s*+(?=\()")
_LITERAL = re.compile(r'(?:\d++|"\w*+")(?:@\d++)?')
_IN_TEMPLATE = frozenset(("::", ",", "*", "&", "...", "-", "+", "==", "!", "<", ">"))
_CONSTANTS: dict[str, int | None] = {"true": True, "false": False, "nullptr": None, "NULL": None}
_CAST_TYPE = re.compile(r"\(\s*(?:const\s+|unsigned\s+)?[\w:]+[\s*&]*\)")
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|\d+)[uUlLzZ]*")
_ESCAPES = {"n": "\n", "t": "\t", "0": "\0"}
_END = ""


@lru_cache(maxsize=1 << 15)
def parse(code: str) -> syntax.Node:
    if _LITERAL.fullmatch(code):
        return _literal([code])
    parser = _Parser(code)
    node = parser.expression()
    if parser.token != _END:
        raise parser.confused()
    return node


@lru_cache(maxsize=1 << 15)
def parse_list(code: str) -> tuple[str, ...]:
    return tuple(split_list(code))


class _Parser:
    def __init__(self, code: str) -> None:
        self._code = code
        self._start = self._end = 0
        self.token = _END
        self._advance()

    def confused(self) -> NotUnderstood:
        return NotUnderstood(f"{excerpt(self._code)} is not an expression that can be evaluated from source")

    def _advance(self) -> str:
        """Moves to the next token, and gives the one before. A bracketed group is one token."""
        passed = self.token
        self._start = self._end
        if found := _TOKEN.match(self._code, self._end):
            self.token, self._end = found[1], found.end()
            if self.token in "([{":
                self._end = group_end(self._code, self._end - 1)
                self.token = self._code[found.start(1) : self._end]
        else:
            self.token = _END
        return passed

    def _go_to(self, position: int) -> None:
        self._end = position
        self._advance()

    def expression(self) -> syntax.Node:
        node = self._binary(1)
        if self.token == "?":
            self._advance()
            when_true = self.expression()
            if self._advance() != ":":
                raise self.confused()
            return syntax.Choice(node, when_true, self.expression())
        if self.token == "=":
            self._advance()
            return syntax.Assignment(node, self.expression())
        if len(self.token) == 2 and self.token[1] == "=":
            return syntax.Assignment(node, syntax.Binary(self._advance()[0], node, self.expression()))
        return node

    def _binary(self, lowest: int) -> syntax.Node:
        node = self._unary()
        while self.token:
            # `>` is always a token by itself, since it may close a template's arguments.
            if self.token == ">" and self._code[self._end : self._end + 1] in (">", "="):
                self.token += self._code[self._end]
                self._end += 1
            if (level := PRECEDENCE.get(self.token, 0)) < lowest:
                break
            node = syntax.Binary(self._advance(), node, self._binary(level + 1))
        return node

    def _unary(self) -> syntax.Node:
        if self.token in ("!", "-", "+", "~", "*", "&"):
            return syntax.Unary(self._advance(), self._unary())
        if self.token == "new":
            self._advance()
        if self.token in ("++", "--"):
            sign = self._advance()
            return _stepped(self._unary(), sign)
        return self._postfix(self._primary())

    def _postfix(self, node: syntax.Node) -> syntax.Node:
        while self.token:
            first = self.token[0]
            if self.token in (".", "->"):
                node = self._member(node)
            elif first == "(" or (first == "{" and isinstance(node, syntax.Name)):
                node = syntax.Call(node, self._advance()[1:-1], first == "{")
            elif first == "[":
                node = syntax.Index(node, self._advance()[1:-1])
            elif self.token in ("++", "--"):
                sign = self._advance()
                node = syntax.Binary("-" if sign == "++" else "+", _stepped(node, sign), syntax.Literal(1))
            else:
                break
        return node

    def _member(self, target: syntax.Node) -> syntax.Node:
        calls = []
        position = self._start
        while found := _METHOD.match(self._code, position):
            position = group_end(self._code, found.end())
            calls.append(syntax.MethodCall(_plain_name(found[1]), self._code[found.end() + 1 : position - 1]))
        if calls:
            self._go_to(position)
            return syntax.Chain(target, calls)
        self._advance()
        name = self._name()
        if self.token.startswith("("):
            return syntax.Chain(target, [syntax.MethodCall(name, self._advance()[1:-1])])
        return syntax.Field(target, name.path[-1])

    def _primary(self) -> syntax.Node:
        first = self.token[:1]
        if first.isdigit() or first in ('"', "'"):
            tokens = [self._advance()]
            while first == '"' and self.token.startswith('"'):
                tokens.append(self._advance())
            return _literal(tokens)
        if first == "(":
            group = self._advance()
            if _CAST_TYPE.fullmatch(group) and (self.token[:1].isalnum() or self.token[:1] in ("_", '"')):
                return self._unary()
            return parse(group[1:-1])
        if first == "{":
            return syntax.Braces(self._advance()[1:-1])
        if first == "[":
            return self._lambda()
        if self.token in _CONSTANTS:
            return syntax.Literal(_CONSTANTS[self._advance()])
        return self._name()

    def _lambda(self) -> syntax.Lambda:
        self._advance()
        parameters = self._advance()[1:-1] if self.token.startswith("(") else ""
        while self.token and not self.token.startswith("{"):
            self._advance()
        return syntax.Lambda(parameters, self._advance()[1:-1])

    def _name(self) -> syntax.Name:
        path: list[str] = []
        owner = None
        while True:
            while self.token in ("::", "typename", "template", "class", "struct", "const"):
                self._advance()
            if not self.token.isidentifier():
                raise self.confused()
            path.append(self._advance())
            arguments = self._template_arguments() if self.token == "<" else None
            name = syntax.Name(tuple(path), arguments, owner)
            if self.token != "::":
                return name
            if arguments is not None:
                owner = name

    def _template_arguments(self) -> tuple[str, ...] | None:
        """None, with nothing consumed, if the `<` compares."""
        before, opened = self._start, self._end
        depth = 0
        while self.token in _IN_TEMPLATE or self.token[:1].isalnum() or self.token[:1] in ("_", "(", "["):
            depth += (self.token == "<") - (self.token == ">")
            if depth > MAX_BRACKET_DEPTH:
                raise NotUnderstood(TOO_DEEP)
            closed = self._end - 1
            self._advance()
            if not depth:
                if (
                    self.token[:1].isalnum()
                    or self.token[:1] == "_"
                    or self._code[closed + 1 : closed + 2] == "="
                ):
                    break
                return parse_list(self._code[opened:closed])
        self._go_to(before)
        return None


@lru_cache(maxsize=1024)
def _plain_name(name: str) -> syntax.Name:
    return syntax.Name((name,))


def _literal(tokens: list[str]) -> syntax.Literal:
    """Strings that follow one another are one."""
    spelling, _, digits = tokens[0].partition("@")
    try:
        mark = int(digits or 0)
        if spelling[0] == "'":
            return syntax.Literal(ord(_unquoted(spelling)[0]))
        if spelling[0] == '"':
            content = "".join([_unquoted(token.partition("@")[0]) for token in tokens])
            return syntax.Literal(Text.written(content, mark))
        if found := _INTEGER.fullmatch(spelling):
            is_octal = found[1].isdigit() and found[1][0] == "0"
            return syntax.Literal(Number.written(int(found[1], 8 if is_octal else 0), mark))
        return syntax.Literal(float(spelling.rstrip("fFlLeE") or "0"))
    except (ValueError, IndexError):
        raise NotUnderstood(f"{excerpt(tokens[0])} is not a literal that can be evaluated") from None


def _stepped(node: syntax.Node, sign: str) -> syntax.Node:
    return syntax.Assignment(node, syntax.Binary(sign[0], node, syntax.Literal(1)))


@lru_cache(maxsize=4096)
def _unquoted(spelling: str) -> str:
    content = bytes.fromhex(spelling[2:-1]).decode()
    if "\\" not in content:
        return content
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), content)
