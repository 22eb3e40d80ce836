"""Starts a job through Jenkins's remote access API. With an API token, a request needs no crumb."""

from http import HTTPStatus
from urllib.parse import quote

import msgspec
import requests
from requests.auth import HTTPBasicAuth

from kernelgate_config.policy.commands import JenkinsJob
from kernelgate_config.settings import Settings

_TIMEOUT_SECONDS = 20
_REFUSALS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "Jenkins does not accept the App's credentials",
    HTTPStatus.FORBIDDEN: "the App's Jenkins user may not build it",
    HTTPStatus.NOT_FOUND: "Jenkins has no such job",
    HTTPStatus.CONFLICT: "it is disabled in Jenkins",
}


class NotStarted(Exception):
    """The reason. It is shown on the pull request, so it never holds Jenkins's address."""


class _Property(msgspec.Struct, frozen=True, rename="camel"):
    parameter_definitions: tuple[object, ...] = ()


class _Description(msgspec.Struct, frozen=True):
    property: tuple[_Property, ...] = ()
    buildable: bool = False


def start_build(settings: Settings, job: JenkinsJob, number: int, head_sha: str) -> None:
    if not (settings.jenkins_url and settings.jenkins_user and settings.jenkins_token):
        unset = ", ".join(settings.unset("jenkins_url", "jenkins_user", "jenkins_token"))
        raise NotStarted(f"whoever operates this App has not set {unset}")
    auth = HTTPBasicAuth(settings.jenkins_user.encode(), settings.jenkins_token.get_secret_value().encode())
    parts = (quote(part, safe="") for part in job.path_for(number).split("/"))
    url = settings.jenkins_url + "".join(f"/job/{part}" for part in parts)
    try:
        tree = {"tree": "buildable,property[parameterDefinitions[name]]"}
        answer = requests.get(
            f"{url}/api/json", tree, auth=auth, timeout=_TIMEOUT_SECONDS, allow_redirects=False
        )
        if answer.status_code != HTTPStatus.OK:
            raise _refusal(answer)
        description = msgspec.json.decode(answer.content, type=_Description)
    except (requests.RequestException, msgspec.DecodeError):
        raise NotStarted("Jenkins could not be reached") from None
    if not description.buildable:
        raise NotStarted("it is disabled in Jenkins, or is a folder")
    # Each of the two addresses fails for the other kind of job.
    has_parameters = any(each.parameter_definitions for each in description.property)
    try:
        answer = requests.post(
            f"{url}/buildWithParameters" if has_parameters else f"{url}/build",
            job.parameters_for(number, head_sha),
            auth=auth,
            timeout=_TIMEOUT_SECONDS,
            allow_redirects=False,
        )
    except requests.RequestException:
        raise NotStarted("Jenkins did not answer, though it may have queued the build") from None
    # A build that was in the queue already is answered with a redirect to it.
    if answer.status_code != HTTPStatus.CREATED and "/queue/item/" not in answer.headers.get("Location", ""):
        raise _refusal(answer)


def _refusal(answer: requests.Response) -> NotStarted:
    return NotStarted(_REFUSALS.get(answer.status_code, f"Jenkins answered {answer.status_code}"))
