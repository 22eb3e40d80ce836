import pytest

from benchmarks.service import chaos, full_disk
from benchmarks.service.deployment import BACKENDS

pytestmark = [pytest.mark.full, pytest.mark.parametrize("backend", BACKENDS)]


def test_every_pull_request_ends_right_through_kills_and_faults(backend, tmp_path):
    *_, verdict = chaos.measure(backend, tmp_path, events=70, pulls=10)
    assert verdict.met, verdict.text


def test_a_full_disk_loses_nothing_and_the_service_recovers(backend, tmp_path):
    [verdict] = full_disk.measure(backend, tmp_path)
    assert verdict.met, verdict.text
