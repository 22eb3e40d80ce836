import time

import pytest
from github import GithubException

from kernelgate_workers.queue.failures import can_pass, rate_limit_seconds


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
