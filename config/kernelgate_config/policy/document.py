"""A policy's text as YAML nodes, within limits that keep a hostile file cheap."""

from typing import Any

import yaml

MAX_DEPTH = 20
MAX_VALUES = 50_000


class PolicyFault(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line

    @classmethod
    def at(cls, node: yaml.Node, problem: str) -> "PolicyFault":
        return cls(node.start_mark.line + 1, problem)


class _BoundedLoader(yaml.SafeLoader):
    """Counts an alias as all that it stands for, before anything expands it."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = 0
        self._values = 0
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        line = self.line + 1
        if self._depth == MAX_DEPTH:
            raise PolicyFault(line, f"it is nested more than {MAX_DEPTH} levels deep")
        before, is_alias = self._values, self.check_event(yaml.AliasEvent)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if is_alias and node not in self._sizes:
            raise PolicyFault(line, "this alias stands for a value that contains it")
        self._values += self._sizes[node] if is_alias else 1
        self._sizes[node] = self._values - before
        if self._values > MAX_VALUES:
            raise PolicyFault(line, f"with its aliases written out, it has more than {MAX_VALUES:,} values")
        return node

    def scan_flow_scalar(self, style: Any) -> yaml.ScalarToken:
        """PyYAML does not check an escape, nor join the two that JSON writes for one character."""
        try:
            token: yaml.ScalarToken = super().scan_flow_scalar(style)
            token.value = token.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except (ValueError, OverflowError):
            raise PolicyFault(self.line + 1, "an escape here stands for no character") from None
        return token


def compose(text: str) -> yaml.Node | None:
    """None if there is nothing but comments."""
    try:
        return _BoundedLoader(text).get_single_node()
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise PolicyFault(line, "it holds a control character; save the file as UTF-8 text") from None
    except yaml.MarkedYAMLError as error:
        lines = text.split("\n")
        for number, content in enumerate(lines, 1):
            if content.startswith("<<<<<<<"):
                raise PolicyFault(number, "a merge left conflict markers here; keep one side") from None
        index = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
        raise PolicyFault(index + 1, _syntax_problem(error, lines[index], lines[:index])) from None


def _syntax_problem(error: yaml.MarkedYAMLError, line: str, above: list[str]) -> str:
    if "\t" in line:
        return "YAML does not allow a tab here; use spaces"
    # The policy that `init` writes has these, and an item is easily added under one.
    heading = "".join(each.partition("#")[0].strip() for each in above)
    if heading.endswith((": []", ": {}")) and line.startswith((" ", "-")):
        return f"not valid YAML; to add items under a key, remove its `{heading[-2:]}`"
    problem = ", ".join(part for part in (error.context, error.problem) if part)
    if "alias" in problem:
        return f"not valid YAML ({problem}); put a value that starts with `*` in quotes"
    return f"not valid YAML ({problem}); check the indentation, colons and quotes"


def pairs(mapping: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    """The key and value nodes by name, with `<<` merges applied."""
    merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for key, value in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            raise PolicyFault.at(key, "a key must be a name")
        if key.tag.endswith(":merge"):
            for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(source, yaml.MappingNode):
                    raise PolicyFault.at(key, "`<<` merges keys with values, and nothing else")
                merged = pairs(source) | merged
        elif key.value in own:
            first = own[key.value][0].start_mark.line + 1
            raise PolicyFault.at(key, f"`{key.value}` is already set on line {first}; join the two")
        else:
            own[key.value] = key, value
    return merged | own
