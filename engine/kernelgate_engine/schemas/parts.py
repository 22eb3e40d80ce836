"""What one file says about schemas, before the files are joined."""

from kernelgate_engine.manifest.records import Record
from kernelgate_engine.schemas.records import Schema, UnreadSchema


class SetKey(Record, frozen=True):
    """The arguments of `ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME`, by which an operator set lists a schema."""

    owner: str
    since: int
    op: str


class Defined(Record, frozen=True):
    schema: Schema
    function: str
    """The function that registers it when called. Empty outside one."""
    key: SetKey | None = None
    """It is registered only if an operator set lists this."""
    copy_of: SetKey | None = None
    """It has the signature of that schema, as the NHWC ones do."""


class Call(Record, frozen=True):
    callee: str
    caller: str
    active: bool


class FileSchemas(Record, frozen=True):
    defined: list[Defined] = []
    listed: list[SetKey] = []
    """By rows that are in the build."""
    calls: list[Call] = []
    unread: list[UnreadSchema] = []
