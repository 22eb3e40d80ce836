"""Which errors can pass, and how long GitHub wants to be left alone."""

import re
import time
from http import HTTPStatus
from urllib.parse import urlsplit

import git
import requests
from github import GithubException
from sqlalchemy import exc

from kernelgate_bot.logs import redact
from kernelgate_bot.store.database import describe
from kernelgate_config.errors import KernelgateError
from kernelgate_workers.jobs import Defer, Moved, Retry
from kernelgate_workers.queue.lease_keeper import Interrupted

# OSError covers the errors of `requests`, and a full disk. An import fails while an upgrade replaces files.
_PASSING = (
    Retry,
    OSError,
    MemoryError,
    ImportError,
    git.GitCommandError,
    exc.OperationalError,
    exc.InterfaceError,
    exc.TimeoutError,
)
_OWN_WORDS = (KernelgateError, Retry, Defer, Moved, Interrupted)
# Anchored, since other refusals quote the names of branches and files, which anyone can choose.
_RATE_LIMIT_WORDS = re.compile(
    r"^(API rate limit|You have exceeded a secondary rate limit|You have triggered an abuse detection)"
    r"|was submitted too quickly$"
)
# GraphQL's own failures come with the status 200.
_OUTAGE_TYPES = ("INTERNAL", "SERVICE_UNAVAILABLE")
_OUTAGE_WORDS = "Something went wrong while executing your query"
_PASSING_STATUSES = (HTTPStatus.TEMPORARY_REDIRECT, HTTPStatus.UNAUTHORIZED, HTTPStatus.REQUEST_TIMEOUT)
_USUAL_WAIT_SECONDS = 60.0
_LONGEST_WAIT_SECONDS = 3600.0
_LONGEST_CAUSE = 500


def can_pass(error: BaseException) -> bool:
    if not isinstance(error, GithubException):
        return isinstance(error, _PASSING)
    return (
        error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        or error.status in _PASSING_STATUSES
        or any(detail.get("type") in _OUTAGE_TYPES for detail in _details(error))
        or any(message.startswith(_OUTAGE_WORDS) for message in _messages(error))
        or rate_limit_seconds(error) is not None
    )


def is_about_lost_commit(error: BaseException) -> bool:
    """The head was amended away during the job. Another attempt reads the pull request again."""
    return isinstance(error, GithubException) and "No commit found for SHA" in str(error.data)


def may_be_lag(error: BaseException) -> bool:
    """For a few seconds, some of GitHub's servers do not know a new pull request or a new token."""
    return isinstance(error, GithubException) and error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


def rate_limit_seconds(error: BaseException) -> float | None:
    """None if the error is no rate limit. The order of the headers is the one that GitHub documents."""
    if not isinstance(error, GithubException):
        return None
    headers = {name.lower(): str(value) for name, value in (error.headers or {}).items()}
    retry_after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    exhausted = headers.get("x-ratelimit-remaining") == "0"
    limited = (
        error.status == HTTPStatus.TOO_MANY_REQUESTS
        or (error.status == HTTPStatus.FORBIDDEN and (retry_after or exhausted))
        # GraphQL's limit has no status of its own, and that on new comments may come as 422.
        or any(str(detail.get("type")).startswith("RATE_LIMIT") for detail in _details(error))
        or any(map(_RATE_LIMIT_WORDS.search, _messages(error)))
    )
    if not limited:
        return None
    if retry_after.isdecimal():
        seconds = float(retry_after)
    elif exhausted and reset.isdecimal():
        seconds = float(reset) - time.time()
    else:
        seconds = _USUAL_WAIT_SECONDS
    return min(max(seconds, 1.0), _LONGEST_WAIT_SECONDS)


def cause_of(error: BaseException) -> str:
    """One line with no secret in it, for the operator."""
    if isinstance(error, GithubException):
        text = f"GitHub answered {error.status} {': '.join(_messages(error))}"
    elif isinstance(error, requests.ConnectionError | requests.Timeout) and error.request is not None:
        failure = "did not answer in time" if isinstance(error, requests.Timeout) else "could not be reached"
        text = f"{urlsplit(error.request.url).netloc!s} {failure}"
    elif isinstance(error, git.GitCommandError):
        text = f"git failed: {error.stderr.strip().removeprefix('stderr: ') or error.status}"
    elif isinstance(error, exc.SQLAlchemyError):
        text = f"the database failed: {describe(error)}"
    elif isinstance(error, _OWN_WORDS):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return " ".join(redact(text).split())[:_LONGEST_CAUSE]


def public_cause_of(error: BaseException) -> str:
    """For a pull request. The words of git, the database or Python name the operator's hosts and folders."""
    if isinstance(error, (GithubException, *_OWN_WORDS)):
        return cause_of(error)
    if isinstance(error, requests.RequestException):
        return "GitHub could not be reached"
    return f"an error in the App's server ({type(error).__name__})"


def _details(error: GithubException) -> list[dict[str, object]]:
    """The answer, then each of its `errors`, which GitHub gives as objects or as plain text."""
    answer = error.data if isinstance(error.data, dict) else {}
    errors = answer.get("errors") or []
    errors = errors if isinstance(errors, list) else [errors]
    return [answer, *(each if isinstance(each, dict) else {"message": each} for each in errors)]


def _messages(error: GithubException) -> list[str]:
    return list(dict.fromkeys(str(each["message"]) for each in _details(error) if each.get("message")))
