"""Fetching over git's smart HTTP protocol. Every repository needs a token, as a private one does."""

import gzip
import re

from flask import Response, request

from kernelgate_cli.standin.refusal import Refused
from kernelgate_cli.standin.repo import Repo
from kernelgate_cli.standin.rest.endpoint import github, routes

_SERVICE = "git-upload-pack"


@routes.get("/<owner>/<repo>.git/info/refs")
def advertise(owner: str, repo: str) -> Response:
    found = _authorized(owner, repo)
    if request.args.get("service") != _SERVICE:
        raise Refused(403, "The stand-in serves fetches only")
    refs = _upload_pack(found, b"", "--advertise-refs")
    return Response(
        _packet(f"# service={_SERVICE}\n") + b"0000" + refs,
        mimetype=f"application/x-{_SERVICE}-advertisement",
    )


@routes.post(f"/<owner>/<repo>.git/{_SERVICE}")
def upload(owner: str, repo: str) -> Response:
    found, asked = _authorized(owner, repo), request.get_data()
    if request.content_encoding == "gzip":
        asked = gzip.decompress(asked)
    wanted = re.findall(r"want ([0-9a-f]{40})", asked.decode(errors="replace"))
    if gone := found.git.gone.intersection(wanted):
        answer = _packet(f"ERR upload-pack: not our ref {min(gone)}")
    else:
        found.git.obtain(wanted)
        answer = _upload_pack(found, asked)
    return Response(answer, mimetype=f"application/x-{_SERVICE}-result")


def _authorized(owner: str, name: str) -> Repo:
    given = request.authorization
    if given is None or given.type != "basic":
        raise Refused(401, "Authentication required", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    grant = github().site.tokens.verify(given.password or "")
    grant.require("contents:read")
    return github().find_repo(f"{owner}/{name}", grant.installation_id)


def _upload_pack(repo: Repo, asked: bytes, *options: str) -> bytes:
    protocol = request.headers.get("Git-Protocol", "")
    arguments = ("upload-pack", "--stateless-rpc", *options, str(repo.git.folder))
    return repo.git.run(*arguments, feed=asked, GIT_PROTOCOL=protocol).stdout


def _packet(line: str) -> bytes:
    return f"{len(line) + 4:04x}{line}".encode()
