"""Holds the stand-in's traffic to GitHub's published REST description.

GITHUB_REFERENCE names a folder with `rest-openapi.json.gz` (from npm's @octokit/openapi) and
`webhook-examples.json.gz` (from @octokit/webhooks-examples).
"""

import gzip
import json
import os
import re
from functools import cache
from pathlib import Path

from flask import request

VARIABLE = "GITHUB_REFERENCE"


@cache
def published(name):
    with gzip.open(Path(os.environ[VARIABLE], f"{name}.json.gz")) as file:
        return json.load(file)


def hold_to_description(github):
    """A list that collects each departure. It stays empty where there is no description to compare with."""
    found = []

    def observe(response):
        # GitHub's guide says that any request may be redirected, which the description leaves out.
        is_described = response.status_code < 400 and response.status_code not in (301, 307)
        if request.url_rule and request.path.startswith("/api/v3/") and is_described:
            found.extend(f"{request.method} {request.path}: {fault}" for fault in _departures(response))

    if os.environ.get(VARIABLE):
        github.observers.append(observe)
    return found


def _departures(response):
    operation = operation_for(request.method.lower(), request.path.removeprefix("/api/v3"))
    if operation is None:
        yield "GitHub has no such operation"
        return
    known = {_resolved(parameter)["name"] for parameter in operation.get("parameters", ())}
    yield from (f"there is no parameter {name}" for name in request.args if name not in known)
    if request.data and "requestBody" in operation:
        yield from _faults(json.loads(request.data), operation["requestBody"])
    answer = operation["responses"].get(str(response.status_code))
    if answer is None:
        yield f"GitHub never answers {response.status_code}"
    elif response.is_json and "content" in _resolved(answer):
        yield from _faults(response.json, _resolved(answer))


def operation_for(method, path):
    """A template with fewer variables wins. Only a ref or a label's name may hold a slash."""
    paths = published("rest-openapi")["paths"]
    for template in sorted(paths, key=lambda each: (each.count("{"), -len(each))):
        pattern = re.sub(r"\{\w+}", "[^/]+", re.sub(r"\{(ref|name)}", ".+", template))
        takes_too_much = template.endswith("/commits/{ref}")
        if method in paths[template] and re.fullmatch(pattern, path) and not takes_too_much:
            return paths[template][method]
    return None


def _resolved(node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return published("rest-openapi")["components"][kind][name]


def _faults(value, carrier):
    from openapi_schema_validator import OAS30Validator, oas30_format_checker

    schema = {**carrier["content"]["application/json"]["schema"]}
    schema["components"] = published("rest-openapi")["components"]
    for error in OAS30Validator(schema, format_checker=oas30_format_checker).iter_errors(value):
        if not _is_known_gap(error):
            yield f"{error.json_path}: {error.message[:200]}"


def _is_known_gap(error):
    """The description leaves null out of nullable enums, and forgets two fields that can be null."""
    may_be_null = error.schema.get("nullable") or (error.path and error.path[-1] in ("archived_by", "line"))
    return error.instance is None and may_be_null
