"""The Jenkins stand-in: the part of its remote access API that describes and starts a job."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple, Self

from flask import Flask, abort, request
from flask.typing import ResponseReturnValue as Answer

from kernelgate_cli.standin.loopback import LoopbackServer

_USER = "kernelgate"


class Build(NamedTuple):
    job: str
    parameters: dict[str, str]


class Jenkins:
    def __init__(self) -> None:
        self.builds: list[Build] = []
        self.disabled: set[str] = set()
        self.token = secrets.token_hex(17)
        self._jobs: dict[str, Mapping[str, str]] = {}
        app = Flask(__name__)
        app.get("/jenkins/job/<path:route>/api/json")(self._describe)
        app.post("/jenkins/job/<path:route>/<any(build, buildWithParameters):how>")(self._build)
        self._server = LoopbackServer(app)
        self.url = f"{self._server.url}/jenkins"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.close()

    def environment(self) -> dict[str, str]:
        return {
            "KERNELGATE_JENKINS_URL": self.url,
            "KERNELGATE_JENKINS_USER": _USER,
            "KERNELGATE_JENKINS_TOKEN": self.token,
        }

    def add_job(self, full_name: str, defaults: Mapping[str, str] | None = None) -> None:
        """`defaults` are its parameters, if it has any."""
        self._jobs[full_name] = defaults or {}

    def _describe(self, route: str) -> Answer:
        name = self._find(route)
        definitions = [{"name": parameter} for parameter in self._jobs[name]]
        properties = [
            {"_class": "hudson.model.ParametersDefinitionProperty", "parameterDefinitions": definitions}
        ]
        return {"buildable": name not in self.disabled, "property": properties if definitions else []}

    def _build(self, route: str, how: str) -> Answer:
        name = self._find(route)
        defaults = self._jobs[name]
        if name in self.disabled:
            abort(409, f"{name} is not buildable")
        if defaults and how == "build":
            abort(400, "Nothing is submitted")
        if not defaults and how == "buildWithParameters":
            abort(500, "This build is not parameterized!")
        self.builds.append(
            Build(name, {key: request.values.get(key, value) for key, value in defaults.items()})
        )
        return "", 201, {"Location": f"{self.url}/queue/item/{len(self.builds)}/"}

    def _find(self, route: str) -> str:
        """Jenkins sends no challenge: credentials must come with the first request."""
        given = request.authorization
        if given is None:
            abort(403)
        if (given.username, given.password) != (_USER, self.token):
            abort(401)
        parts = route.split("/")
        name = "/".join(parts[::2])
        if name not in self._jobs or any(part != "job" for part in parts[1::2]):
            abort(404)
        return name
