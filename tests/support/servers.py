"""Debian's Postgres and Redis, on private loopback ports."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import redis

from kernelgate_cli.standin.loopback import HOST, free_port
from tests.support.service import wait_for


def _answers(ask, errors):
    try:
        ask()
    except errors:
        return False
    return True


class Postgres:
    def __init__(self, parent=None):
        self._parent = parent

    def __enter__(self):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        assert found[-1], "Postgres is not installed (Debian: postgresql)"
        self._programs = Path(found[-1]).parent
        self._folder = tempfile.mkdtemp(prefix="kernelgate-postgres-", dir=self._parent)
        self._port, self._numbers = free_port(), itertools.count()
        self._as_owner = {"cwd": "/", "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # Postgres refuses to run as root.
            shutil.chown(self._folder, "nobody")
            self._as_owner["user"] = "nobody"
        options = ["--username=kernelgate", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([self._programs / "initdb", *options, self._folder], check=True, **self._as_owner)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = ["-D", self._folder, "-h", HOST, "-p", str(self._port), "-k", ""]
        self._server = subprocess.Popen([self._programs / "postgres", *options], **self._as_owner)
        wait_for(lambda: _answers(lambda: self._execute("SELECT 1"), psycopg.OperationalError))

    def stop(self):
        """With no checkpoint, as in a crash."""
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgres://kernelgate:a-database-password@{HOST}:{self._port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)


class Redis:
    """It saves nothing, so a restart loses every message."""

    _PASSWORD = "a-broker-password"

    def __enter__(self):
        self._port = free_port()
        self.url = f"redis://:{self._PASSWORD}@{HOST}:{self._port}/0"
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        options = ["--bind", HOST, "--port", str(self._port), "--save", "", "--requirepass", self._PASSWORD]
        self._server = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        with redis.Redis.from_url(self.url) as client:
            wait_for(lambda: _answers(client.ping, redis.ConnectionError))

    def kill(self):
        self._server.kill()
        self._server.wait()
