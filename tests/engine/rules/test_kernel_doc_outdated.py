import pytest

from kernelgate_engine.expected.table import PATH
from kernelgate_engine.expected.table_build import OPTIONS
from tests.support.recorded_tree import Op, findings, reviewed, sources, updated

RULE = "kernel-doc-outdated"
ABS, RELU, WIDER = Op("Abs", 13), Op("Relu", 14), Op("Relu", 14, "float, double")
CUDA = RELU._replace(provider="Cuda")


@pytest.fixture(scope="module")
def base():
    return updated(sources(ABS, RELU, CUDA) | {PATH: "# Kernels\n\n"})


@pytest.mark.parametrize(
    ("ops", "op", "problem"),
    [
        ((ABS, WIDER), "Relu", "`T` in the row for `14+` lacks `double`"),
        ((ABS, RELU, Op("Neg", 13)), "Neg", "it lacks a row for `13+`"),
        ((RELU,), "Abs", "it should not have a row for `13+`"),
    ],
)
def test_a_change_fails_until_the_table_is_updated(base, ops, op, problem):
    head = base | sources(*ops, CUDA)
    [finding] = findings(RULE, base, head)
    assert (finding.provider, finding.op, finding.severity) == ("CPUExecutionProvider", op, "error")
    assert problem in finding.message
    assert findings(RULE, base, updated(head)) == []


def test_a_finding_points_at_the_operators_row(base):
    [finding] = findings(RULE, base, base | sources(ABS, WIDER, CUDA))
    assert base[PATH].decode().split("\n")[finding.line - 1].startswith("|Relu|")


def test_old_drift_blocks_only_a_change_that_adds_to_it(base):
    widest = Op("Relu", 14, "float, double, int8_t")
    drifted = base | sources(ABS, widest, CUDA)
    partly_mended = drifted | {PATH: updated(base | sources(ABS, WIDER, CUDA))[PATH]}
    assert findings(RULE, drifted, partly_mended) == []
    assert len(findings(RULE, base | sources(ABS, WIDER, CUDA), drifted)) == 1


def test_a_newer_onnx_alone_changes_the_parameters():
    base = updated(sources(Op("ReduceSum", 1, until=10)) | {PATH: "", "cmake/deps.txt": "onnx;v1.7.0.zip;0"})
    [finding] = findings(RULE, base, base | {"cmake/deps.txt": "onnx;v1.8.0.zip;0"})
    assert "parameters" in finding.message


def test_what_the_tables_build_lacks_needs_no_row(base):
    others = (Op("Neg", 13, provider="WebGpu"), Op("Sign", 13, condition="defined(ENABLE_TRAINING_OPS)"))
    assert findings(RULE, base, base | sources(ABS, RELU, CUDA, *others)) == []


def test_a_row_that_is_right_but_not_as_generated_is_a_warning(base):
    head = updated(base | sources(ABS, WIDER, CUDA))
    head[PATH] = head[PATH].replace(b"tensor(double), tensor(float)", b"tensor(float), tensor(double)")
    assert [finding.severity for finding in findings(RULE, base, head)] == ["warning"]


def test_how_the_table_is_saved_is_no_finding(base):
    assert reviewed(
        base, base | {PATH: b"\xef\xbb\xbf" + base[PATH].replace(b"\n", b" \r\n").rstrip()}
    ).is_empty


def test_conflict_markers_are_one_finding_that_update_mends(base):
    head = base | {PATH: base[PATH].replace(b"|Abs|", b"<<<<<<< a\n=======\n|Neg||6+||\n>>>>>>> b\n|Abs|")}
    [finding] = findings(RULE, base, head)
    assert "conflict markers" in finding.message and updated(head) == base


def test_a_table_from_a_build_without_a_provider_is_refused(base):
    [finding] = findings(RULE, base, base | {PATH: updated(sources(ABS, RELU) | {PATH: ""})[PATH]})
    assert "the whole table of CUDA" in finding.message


def test_the_table_is_not_opened_for_a_change_that_cannot_bear_on_it(base):
    base = base | {PATH: b"#" * (9 << 20)}
    assert reviewed(base, base | {"README.md": "Hello"}).verdict == "pass"
    assert reviewed(base, base | sources(ABS, WIDER, CUDA)).verdict == "incomplete"


def test_the_form_from_before_the_table_was_checked_is_left_alone():
    base = sources(RELU) | {PATH: "## Operators implemented by CPUExecutionProvider\n|Relu|(X)|6+|float|\n"}
    assert findings(RULE, base, base | sources(WIDER)) == [] and updated(base) == base


def test_a_bare_commit_of_onnx_may_have_newer_parameters_but_no_others():
    ops = sources(Op("ReduceSum", 1, until=10), Op("Abs", 6, until=12), Op("Range", 11))
    commit = {"cmake/deps.txt": f"onnx;{'a' * 40}.zip;0"}
    base, newer = updated(ops | commit | {PATH: ""}), updated(ops | {PATH: ""})
    assert b"axes" in newer[PATH] and b"axes" not in base[PATH]
    assert findings(RULE, base, newer | commit) == [] and updated(newer | commit) == newer | commit
    assert len(findings(RULE, base, base | {PATH: newer[PATH].replace(b"axes", b"axis")})) == 1


def test_types_that_only_a_training_build_has_are_not_in_the_table(base):
    in_training = RELU._replace(types="float\n#ifdef ENABLE_TRAINING_OPS\n, double\n#endif\n")
    report = reviewed(base, base | sources(ABS, in_training, CUDA))
    assert (len(report.changes), report.findings) == (1, ())


def test_an_edit_to_the_table_alone_is_found(base):
    [finding] = findings(RULE, base, base | {PATH: base[PATH].replace(b"|13+|", b"|12+|")})
    assert finding.op == "Abs"


def test_a_new_default_of_the_build_alone_changes_the_rows():
    nhwc = sources(ABS, RELU._replace(condition="defined(ENABLE_CUDA_NHWC_OPS)"))
    off, on = ({OPTIONS: f'option(onnxruntime_USE_CUDA_NHWC_OPS "NHWC" {value})'} for value in ("OFF", "ON"))
    base = updated(nhwc | off | {PATH: ""})
    assert [finding.op for finding in findings(RULE, base, base | on)] == ["Relu"]
