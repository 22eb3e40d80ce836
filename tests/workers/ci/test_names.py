import pytest

from kernelgate_workers.ci.names import plain, split_names

KNOWN = ["build", "build docs", "Test (linux, 3.11)", "lint, then format", "unix-cpu"]


@pytest.mark.parametrize(
    ("typed", "found", "unknown"),
    [
        ("[build, unix-cpu]", ["build", "unix-cpu"], []),
        ("UNIX-CPU build", ["unix-cpu", "build"], []),
        ("[ build  docs", ["build docs"], []),
        ("build, docs", ["build"], ["docs"]),
        ("`test(linux,3.11)`", ["Test (linux, 3.11)"], []),
        ("lint, then format, build", ["lint, then format", "build"], []),
        ("big gpu, other, build", ["build"], ["big gpu", "other"]),
        ("[]", [], []),
    ],
)
def test_names_are_split(typed, found, unknown):
    assert split_names(typed, KNOWN) == (list(map(plain, found)), unknown)
