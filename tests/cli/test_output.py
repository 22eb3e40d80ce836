import io
import sys
import time

from kernelgate_cli import output


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_long_work_is_counted_on_a_terminal_and_the_line_is_wiped(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    deadline = time.monotonic() + 60
    with output.progress("Reading"):
        while not screen.getvalue() and time.monotonic() < deadline:
            time.sleep(0.05)
    assert screen.getvalue().startswith("\rReading... 1 s") and screen.getvalue().endswith(" \r")


def test_a_console_that_lacks_a_character_shows_the_rest(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(console := io.BytesIO(), encoding="cp1252"))
    output.echo("1 → 2")
    assert console.getvalue().strip() == b"1 ? 2"
