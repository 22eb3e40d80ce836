"""For today's tree: the most that a median may take, and the aim, in B."""

ONE_FILE, HEADER = (1, 0.5), (3, 2)

TARGETS = {
    "`check`, one file, base cached": ONE_FILE,
    "`check`, one file with a fault": ONE_FILE,
    "`check`, work tree": ONE_FILE,
    "`check`, the CPU's table": ONE_FILE,
    "`check`, DirectML's table": ONE_FILE,
    "`check`, CUDA's Gather loses a type": ONE_FILE,
    "`check`, the CPU's Gather loses a type, models cached": ONE_FILE,
    "`check`, the CPU's Gather loses a type, no model cached": (5, 3),
    "`check`, a macro added to every kernel's header": HEADER,
    "`check`, an `#include` added to every kernel's header": HEADER,
    "`check`, empty cache": (5, 3),
    "`manifest`, empty cache": (3, 2),
    "`manifest` of v1.12.1's CPU provider, empty cache": (1.5, None),
    "webhook to finished check run, one file": (1.5, 1),
    "first review of an installation, fetch included": (15, 10),
    "`--help`": (0.3, 0.2),
}
