"""The policy that `kernelgate init` writes: every key, commented out, at its default."""

import json
import textwrap
from collections.abc import Iterator

from msgspec import inspect

from kernelgate_config.policy import Policy
from kernelgate_config.policy.shapes import default_of, description_of

_HEADING = "# kernelgate's policy. It is read from the base branch. Each key is shown at its default.\n"


def starter_policy() -> str:
    shape = inspect.type_info(Policy)
    assert isinstance(shape, inspect.StructType)
    return _HEADING + "".join(
        "\n" + "".join(f"# {line}\n" for line in _lines(field)) for field in shape.fields
    )


def _lines(field: inspect.Field) -> Iterator[str]:
    yield from (f"# {line}" for line in textwrap.wrap(description_of(field), 100))
    if isinstance(field.type, inspect.StructType):
        yield f"{field.encode_name}:"
        yield from (f"  {line}" for inner in field.type.fields for line in _lines(inner))
    else:
        yield f"{field.encode_name}: {json.dumps(default_of(field))}"
