import pytest

from kernelgate_cli.standin.site import BOT
from tests.support.service import sample_change


@pytest.fixture
def say(service):
    """Writes a comment, and returns the App's replies to it."""

    def write(pull, user, text):
        comment = pull.comment(user, text)
        service.settle()
        later = [each for each in pull.comments() if each["id"] > comment["id"]]
        return "\n".join(each["body"] for each in later if each["user"]["login"] == BOT)

    return write


@pytest.fixture
def reviewed(service):
    """Opens a pull request to the sample, by default the sample's own, and waits for its review."""

    def open_pull(change=None, base=None, **options):
        pull = service.sample_repo(base).open_pull(change or sample_change(), **options)
        service.settle()
        return pull

    return open_pull


@pytest.fixture
def unreviewed(service):
    """For commands that need no review, which takes most of a test's time."""

    def open_pull(base=None, **options):
        with service.github.hooks.paused() as held:
            pull = service.github.create_repo(base).open_pull({"notes.txt": "A note.\n"}, **options)
            held.clear()
        return pull

    return open_pull
