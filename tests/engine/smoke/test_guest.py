"""The sandbox's limits, against files and listeners that the tests make."""

import socket
import textwrap

import pytest

from kernelgate_engine.smoke.guest import Guest, GuestFailure, own_interpreter
from kernelgate_engine.smoke.sandbox import Limits, Sandbox

PROBE = """
    import os, pathlib, signal, socket, sys, time

    def echo(value):
        print("noise on standard output")
        return value

    def variables(): return dict(os.environ)
    def read(path): return pathlib.Path(path).read_text()
    def write(path, size=1): return pathlib.Path(path).write_bytes(b"x" * size)
    def connect(port): socket.create_connection(("127.0.0.1", port), 10).close()
    def allocate(size): return len(bytearray(size))
    def sleep(): time.sleep(600)
    def crash(): os.kill(os.getpid(), signal.SIGSEGV)
    def chatter(size): return "x" * size

    def hoard(count, size):
        held = [open(str(number), "wb", buffering=0) for number in range(count)]
        for file in held:
            os.unlink(file.name)
            file.write(b"x" * size)

    def burrow(depth):
        for _ in range(depth):
            os.mkdir("d")
            os.chdir("d")
        return depth

    def children(most):
        for count in range(most):
            try:
                if os.fork() == 0:
                    time.sleep(60)
                    os._exit(0)
            except BlockingIOError:
                return count
        return most
"""
EITHER_WAY = pytest.mark.parametrize("isolated", [False, pytest.param(True, marks=pytest.mark.full)])


@pytest.fixture
def guest_with(tmp_path):
    layer = tmp_path / "layer"
    layer.mkdir()
    (layer / "probe.py").write_text(textwrap.dedent(PROBE))
    interpreter = own_interpreter().with_layer(layer)
    return lambda isolated=True, **limits: Guest(Sandbox(isolated), interpreter, "probe", Limits(**limits))


@EITHER_WAY
def test_a_crash_is_a_result_and_the_next_call_works(guest_with, isolated):
    with guest_with(isolated) as guest:
        with pytest.raises(GuestFailure, match="SIGSEGV") as failure:
            guest.call("crash")
        assert failure.value.kind == "crash"
        assert guest.call("echo", value=[1, "é"]) == [1, "é"]


@EITHER_WAY
def test_a_hang_is_stopped(guest_with, isolated):
    with guest_with(isolated, seconds=0.3) as guest, pytest.raises(GuestFailure) as failure:
        guest.call("sleep")
    assert failure.value.kind == "hang"


@EITHER_WAY
def test_credentials_stay_out_and_telemetry_stays_off(guest_with, isolated, monkeypatch):
    monkeypatch.setenv("KERNELGATE_WEBHOOK_SECRET", "made-up")
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    with guest_with(isolated) as guest:
        variables = guest.call("variables")
    assert "made-up" not in variables.values()
    assert variables["ORT_DISABLE_TELEMETRY"] == "1"


@pytest.mark.full
def test_there_is_no_network(guest_with):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with guest_with(isolated=False) as guest:
            guest.call("connect", port=port)
        with guest_with() as guest, pytest.raises(GuestFailure, match="ConnectionRefused"):
            guest.call("connect", port=port)


@pytest.mark.full
def test_only_the_scratch_folder_can_be_written_and_other_files_are_hidden(guest_with, tmp_path):
    (tmp_path / "private").write_text("made-up")
    with guest_with() as guest:
        with pytest.raises(GuestFailure, match="FileNotFoundError"):
            guest.call("read", path=tmp_path / "private")
        with pytest.raises(GuestFailure, match=r"Read-only|Permission denied"):
            guest.call("write", path=tmp_path / "layer/probe.py")
        guest.call("write", path="kept")
        assert guest.call("read", path="kept") == "x"


@pytest.mark.full
def test_the_services_home_is_hidden_inside_a_folder_that_is_shown(guest_with, tmp_path, monkeypatch):
    home = tmp_path / "layer/home"
    home.mkdir()
    (home / "key").write_text("made-up")
    monkeypatch.setenv("KERNELGATE_HOME", str(home))
    with guest_with() as guest, pytest.raises(GuestFailure, match="FileNotFoundError"):
        guest.call("read", path=home / "key")


@pytest.mark.full
@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("allocate", {"size": 1 << 30}, "memory limit"),
        ("write", {"path": "large", "size": 2 << 20}, "File too large"),
        ("chatter", {"size": 2 << 20}, "over the limit of 1 MiB"),
    ],
)
def test_memory_and_output_are_limited(guest_with, function, arguments, message):
    with guest_with(memory=512 << 20, output=1 << 20) as guest, pytest.raises(GuestFailure, match=message):
        guest.call(function, **arguments)


@pytest.mark.full
def test_many_small_files_count_together(guest_with):
    with guest_with(output=1 << 20) as guest, pytest.raises(GuestFailure, match="No space left"):
        for name in "abc":
            guest.call("write", path=name, size=500_000)


@pytest.mark.full
def test_processes_are_limited(guest_with):
    with guest_with(processes=8) as guest:
        assert 0 < guest.call("children", most=30) < 8


@pytest.mark.full
def test_files_with_no_name_count_too(guest_with):
    with guest_with(output=1 << 20) as guest, pytest.raises(GuestFailure, match="No space left"):
        guest.call("hoard", count=8, size=500_000)


@pytest.mark.full
def test_what_a_guest_leaves_behind_is_not_the_hosts_to_clear(guest_with):
    with guest_with() as guest:
        assert guest.call("burrow", depth=1500) == 1500
