import time

import pytest
from github import GithubException

from kernelgate_workers.queue.failures import can_pass, cause_of, rate_limit_seconds


@pytest.mark.parametrize(
    ("status", "data", "headers", "seconds"),
    [
        (403, {}, {"Retry-After": "7", "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}, 7),
        (403, {}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}, 1),
        (403, {"message": "You have exceeded a secondary rate limit"}, {"x-ratelimit-reset": "1"}, 60),
        (429, None, {"retry-after": "soon"}, 60),
        (429, None, {"retry-after": "999999"}, 3600),
        (400, {"errors": [{"type": "RATE_LIMITED"}]}, {}, 60),
        (403, {"message": "Resource not accessible by integration"}, {"x-ratelimit-remaining": "10"}, None),
        (400, {"errors": [{"message": "API rate limit already exceeded for installation ID 1."}]}, {}, 60),
        (400, {"errors": [{"type": "UNPROCESSABLE", "message": "was submitted too quickly"}]}, {}, 60),
        (422, {"message": "Validation Failed", "errors": [{"message": "was submitted too quickly"}]}, {}, 60),
        (422, {"message": "Unprocessable Entity", "errors": ["was submitted too quickly"]}, {}, 60),
        (400, {"errors": [{"message": "Protected branch update failed for fix_rate_limit"}]}, {}, None),
        (403, {"message": "refusing to update workflow `secondary rate limit.yml`"}, {}, None),
        (404, {}, {"x-ratelimit-remaining": "0"}, None),
        (422, {"message": "a branch named rate limit exists"}, {}, None),
    ],
)
def test_how_long_github_wants_to_be_left_alone(status, data, headers, seconds):
    error = GithubException(status, data, headers)
    assert (rate_limit_seconds(error), can_pass(error)) == (seconds, seconds is not None)


def test_an_exhausted_limit_lasts_until_its_reset():
    reset = int(time.time()) + 900
    error = GithubException(403, {}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(reset)})
    assert 900 >= rate_limit_seconds(error) >= reset - time.time()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (
            {"message": "Validation Failed", "errors": [{"message": "Too long"}]},
            "Validation Failed: Too long",
        ),
        ({"message": "Unprocessable", "errors": ["No such line"]}, "Unprocessable: No such line"),
        ({"errors": [{"message": "Not allowed"}, {"code": "missing"}]}, "Not allowed"),
    ],
)
def test_a_cause_has_the_reasons_that_github_lists(data, cause):
    assert cause_of(GithubException(422, data, {})) == f"GitHub answered 422 {cause}"


@pytest.mark.parametrize(
    ("error", "passes"),
    [
        ({"message": "Something went wrong while executing your query. Please include `A1`."}, True),
        ({"type": "SERVICE_UNAVAILABLE", "message": "Try again"}, True),
        (
            {"type": "FORBIDDEN", "message": "No push to Something went wrong while executing your query"},
            False,
        ),
    ],
)
def test_an_outage_of_graphql_can_pass_though_its_status_is_good(error, passes):
    assert can_pass(GithubException(400, {"errors": [error]})) == passes
