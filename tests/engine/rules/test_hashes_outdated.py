import json

import pytest

from kernelgate_engine.expected.hashes import FOLDER
from tests.support.recorded_tree import (
    HASHES,
    Op,
    findings,
    hash_of,
    reviewed,
    sources,
    updated,
    with_hashes,
    with_lock,
)

RULE = "hashes-outdated"
LOCK = ".kernelgate/CPUExecutionProvider.lock"
ABS, RELU, WIDER = Op("Abs", 13), Op("Relu", 14), Op("Relu", 14, "float, double")

each_record = pytest.mark.parametrize(
    ("record", "path"), [(with_hashes, HASHES), (with_lock, LOCK)], ids=["hash files", "lock"]
)


@each_record
@pytest.mark.parametrize(
    ("ops", "named"),
    [((ABS, WIDER), WIDER), ((ABS, RELU, Op("Neg", 13)), Op("Neg", 13)), ((ABS,), RELU)],
    ids=["changed", "added", "removed"],
)
def test_a_change_fails_until_the_record_is_updated(record, path, ops, named):
    base = record(sources(ABS, RELU))
    head = base | sources(*ops)
    [finding] = findings(RULE, base, head)
    assert (finding.op, finding.path, finding.severity) == (named.name, path, "error")
    assert str(hash_of(named)) in finding.message and finding.mended_by_update
    assert findings(RULE, base, updated(head)) == []


def test_a_changed_hash_comes_as_a_suggestion_on_its_line():
    base = with_hashes(sources(ABS, RELU))
    [finding] = findings(RULE, base, base | sources(ABS, WIDER))
    assert (finding.line, finding.suggestion) == (8, f"        {hash_of(WIDER)}")


def test_typed_kernels_are_paired_with_their_own_entries():
    old = [Op("Relu", 14, each, token=each) for each in ("float", "double", "int8_t", "int32_t")]
    new = [op._replace(constraint="X") for op in old]
    base = with_hashes(sources(*old))
    pairs = {finding.replace for finding in findings(RULE, base, base | sources(*new))}
    assert pairs == {(str(hash_of(a)), str(hash_of(b))) for a, b in zip(old, new, strict=True)}


@each_record
def test_editing_only_the_record_is_found(record, path):
    base = record(sources(ABS, RELU))
    head = base | {path: base[path].replace(b"%d" % hash_of(ABS), b"8")}
    assert [finding.op for finding in findings(RULE, base, head)] == ["Abs"]


@each_record
def test_old_drift_blocks_only_a_change_that_adds_to_it(record, path):
    base = record(sources(ABS, RELU)) | sources(ABS, WIDER)
    assert findings(RULE, base, base | {path: base[path] + b"\n"}) == []
    assert len(findings(RULE, base, base | sources(ABS, Op("Relu", 14, "float, double, int8_t")))) == 1


@each_record
@pytest.mark.parametrize(
    "save",
    [
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: content.replace(b"\n", b"\r"),
        lambda content: content.rstrip(),
        lambda content: content.replace(b"\n", b" \n\t"),
    ],
)
def test_how_a_record_is_saved_is_no_finding(record, path, save):
    base = record(sources(ABS, RELU))
    assert reviewed(base, base | {path: save(base[path])}).is_empty


@each_record
@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda content: b"<<<<<<< a\n%b=======\n%b>>>>>>> b\n" % (content, content), "conflict markers"),
        (lambda content: content.decode().encode("utf-16"), "UTF-8"),
        (lambda content: b"", ""),
    ],
)
def test_a_damaged_record_is_one_finding_that_update_mends(record, path, spoil, problem):
    base = record(sources(ABS, RELU))
    head = base | {path: spoil(base[path])}
    [finding] = findings(RULE, base, head)
    assert problem in finding.message and "Run `kernelgate update`" in finding.message
    assert updated(head) == base
    assert len(findings(RULE, head, head | sources(ABS, WIDER))) == 1


@each_record
def test_removing_the_record_is_an_error(record, path):
    base = record(sources(ABS))
    [finding] = findings(RULE, base, {name: content for name, content in base.items() if name != path})
    assert "removes the expected hashes" in finding.message and not finding.mended_by_update


@each_record
def test_an_unread_kernel_is_not_called_stale(record, path):
    base = record(sources(ABS, RELU))
    report = reviewed(base, base | sources(ABS, RELU._replace(types="NoSuchType")))
    assert (report.verdict, report.findings) == ("incomplete", ())


@each_record
def test_one_change_can_set_a_flag_and_update_the_record(record, path):
    base = record(sources(ABS, RELU._replace(condition="defined(USE_RELU)")))
    head = base | {".github/kernelgate.yml": "flags: {USE_RELU: true}"}
    assert [finding.op for finding in findings(RULE, base, head)] == ["Relu"]
    assert findings(RULE, base, updated(head)) == []


@each_record
def test_the_record_is_not_opened_for_a_change_that_cannot_bear_on_it(record, path):
    base = record(sources(ABS)) | {path: b"#" * (9 << 20)}
    assert reviewed(base, base | {"README.md": "Hello"}).verdict == "pass"
    assert reviewed(base, base | sources(ABS, RELU)).verdict == "incomplete"


def test_a_tree_with_no_record_still_has_its_changes_reported():
    report = reviewed(sources(ABS), sources(ABS, RELU))
    assert (report.verdict, len(report.changes)) == ("pass", 1)


def test_hash_files_cover_the_providers_that_they_name():
    cuda = RELU._replace(provider="Cuda")
    base = with_hashes(sources(ABS, cuda))
    more = sources(ABS, cuda, ABS._replace(provider="Cuda"))
    assert findings(RULE, base, base | more) == []
    own_file = f"{FOLDER}onnx.cuda.json"
    base[own_file] = json.dumps([["Relu ai.onnx CUDAExecutionProvider", hash_of(cuda)]])
    assert [(each.op, each.path) for each in findings(RULE, base, base | more)] == [("Abs", own_file)]


def test_a_new_provider_needs_a_lock_file():
    base = with_lock(sources(ABS))
    [finding] = findings(RULE, base, base | sources(ABS, RELU._replace(provider="Cuda")))
    assert finding.path == ".kernelgate/CUDAExecutionProvider.lock"


def test_a_lock_of_a_newer_format_is_no_pass():
    base = with_lock(sources(ABS))
    base[LOCK] = base[LOCK].replace(b"format 1", b"format 2")
    report = reviewed(base, base | sources(ABS, RELU))
    assert report.verdict == "incomplete" and "upgrade kernelgate" in report.unread[0].reason
