"""What ends the reading of one statement, or of one file."""

MAX_BRACKET_DEPTH = 24
MAX_BRACE_DEPTH = 64
MAX_MACRO_DEPTH = 64
MAX_CALL_DEPTH = 24
MAX_CONDITIONS = 256
MAX_MENTIONS = 20_000
MAX_LINE_LENGTH = 1 << 16

# In steps: one is a macro replaced, a statement run, or 128 characters produced.
_STEPS_FOR_ANY_FILE = 60_000
_STEPS_FOR_EACH_CHARACTER = 2


class NotUnderstood(Exception):
    """This piece of code cannot be evaluated. The rest of its file may be."""


class Circular(NotUnderstood):
    """Evaluating this needs its own value."""


class Abandoned(Exception):
    """Nothing more can be learnt from this file."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.line = line


class Budget:
    """Bounds the work on one file in proportion to its size."""

    def __init__(self, characters: int = 0) -> None:
        self.steps = _STEPS_FOR_ANY_FILE + _STEPS_FOR_EACH_CHARACTER * characters

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Abandoned("its macros or loops run far longer than any registration needs")
