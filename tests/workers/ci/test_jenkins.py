import pytest

from kernelgate_cli.standin.jenkins import Jenkins
from kernelgate_config.policy.commands import JenkinsJob
from kernelgate_config.settings import Settings
from kernelgate_workers.ci.jenkins import NotStarted, start_build

JOB = JenkinsJob("job", "folder/a?b#c")


@pytest.fixture
def jenkins():
    with Jenkins() as server:
        server.add_job(JOB.path)
        yield server


def start(jenkins, token=None):
    settings = Settings(
        jenkins_url=jenkins.url, jenkins_user="kernelgate", jenkins_token=token or jenkins.token
    )
    start_build(settings, JOB, 1, "0" * 40)


def test_a_name_stays_a_name_in_the_address(jenkins):
    start(jenkins)
    assert [build.job for build in jenkins.builds] == [JOB.path]


def test_each_failure_has_its_reason(jenkins):
    with pytest.raises(NotStarted, match="credentials"):
        start(jenkins, "wrong")
    jenkins.disabled.add(JOB.path)
    with pytest.raises(NotStarted, match="disabled"):
        start(jenkins)
    assert jenkins.builds == []


def test_a_jenkins_that_is_down_is_not_named():
    with Jenkins() as jenkins:
        pass
    with pytest.raises(NotStarted, match=r"^Jenkins could not be reached$"):
        start(jenkins)


@pytest.mark.parametrize("path", ["../script", "a//b", "/a", "http://jenkins.invalid/job/a"])
def test_a_path_cannot_leave_the_jobs(path):
    with pytest.raises(ValueError, match="full name"):
        JenkinsJob("job", path)
