import pytest

from kernelgate_engine.report.summary import changes_table
from kernelgate_engine.review import judge
from tests.support.mxnet_tree import CC, CU, PASSES, compute, described, mxnet_snapshot, on_gpu, passes

BLUR = described("blur", '.add_alias("Blur")')
SHARPEN = described("sharpen")
BASE = {CC: BLUR + SHARPEN, CU: on_gpu("blur"), PASSES: passes("X", "Fuse", "Fold")}


def check(changes, base=BASE):
    return judge(mxnet_snapshot(base), mxnet_snapshot(base | changes))


def gist(report):
    return sorted((each.severity, each.rule, each.provider, each.op) for each in report.findings)


@pytest.mark.parametrize(
    "changes",
    [
        {CC: SHARPEN, "src/operator/image/blur.cc": BLUR},
        {CC: described("soften", '.add_alias("blur").add_alias("Blur")') + SHARPEN, CU: on_gpu("soften")},
        {CU: on_gpu("blur", kind="FStatefulCompute") + on_gpu("sharpen")},
        {CU: on_gpu("blur") + on_gpu("blur", level=11)},
        {PASSES: passes("X", "Fold")},
        {CC: BLUR + SHARPEN + 'NNVM_REGISTER_OP(blur).add_alias("Blur");'},
    ],
    ids=["move", "rename with aliases", "other function", "override", "one pass less", "alias repeated"],
)
def test_a_harmless_change_passes(changes):
    report = check(changes)
    assert (report.verdict, gist(report)) == ("pass", [])


def test_a_misspelt_name_is_corrected_to_an_operator_that_lacks_the_backend():
    [finding] = check({CU: on_gpu("blur") + on_gpu("Sharpn")}).findings
    assert (finding.rule, finding.provider, finding.path, finding.line) == ("unknown-schema", "gpu", CU, 2)
    assert finding.message == (
        "Nothing describes an operator `Sharpn`, so this makes a second, empty one, and what it attaches for "
        "`gpu` is never used. Did you mean `sharpen`?"
    )
    assert finding.suggestion == on_gpu("sharpen").rstrip()


def test_an_operator_that_has_the_backend_is_not_suggested():
    [finding] = check({CU: on_gpu("blur") + on_gpu("blurr")}).findings
    assert finding.message.endswith("Correct the name, or remove this registration.")


def test_mending_a_misspelt_name_removes_nothing():
    report = check({CU: on_gpu("blur")}, BASE | {CU: on_gpu("blurr")})
    assert (gist(report), [each.op for each in report.fixed]) == ([], ["blurr"])


def test_a_function_attached_to_an_alias_in_another_file():
    [finding] = check({CU: on_gpu("Blur")}, BASE | {CU: ""}).findings
    assert (finding.rule, finding.op, finding.suggestion) == (
        "kernel-conflict",
        "Blur",
        on_gpu("blur").rstrip(),
    )
    assert finding.message.startswith("`Blur` is an alias of `blur`.")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {CC: BLUR + described("sharpen", '.add_alias("blur")')},
            "`blur` cannot be an alias of `sharpen`: it is an op",
        ),
        (
            {CC: BLUR + described("sharpen", '.add_alias("Blur")')},
            "`Blur` cannot be an alias of `sharpen`: it is an al",
        ),
        ({CU: on_gpu("blur") * 2}, "`blur` is given `FCompute<gpu>` twice at one level"),
    ],
)
def test_what_aborts_the_library_as_it_loads(changes, message):
    [finding] = check(changes).findings
    assert finding.rule == "kernel-conflict"
    assert finding.message.startswith(message)


@pytest.mark.parametrize(
    ("changes", "lost", "message"),
    [
        ({CC: BLUR}, ["cpu sharpen"], "The operator `sharpen` is removed"),
        (
            {CC: described("blur") + SHARPEN},
            ["cpu Blur", "gpu Blur"],
            "The alias `Blur` of `blur` is removed",
        ),
        ({CU: ""}, ["gpu blur"], "`blur` no longer has a compute function for `gpu`"),
        (
            {CU: on_gpu("blur").replace("<gpu>", "<GPU>")},
            ["gpu blur"],
            "`blur` no longer has a compute function",
        ),
        (
            {CC: BLUR + SHARPEN.replace(compute("cpu"), "")},
            ["cpu sharpen"],
            "`sharpen` no longer has a compute",
        ),
        ({PASSES: passes("Y", "Fuse", "Fold")}, ["subgraph X"], "The subgraph backend `X` has no pass left"),
    ],
)
def test_lost_support_blocks(changes, lost, message):
    report = check(changes)
    assert gist(report) == [("error", "support-removed", *each.split()) for each in lost]
    assert report.findings[0].message.startswith(message)


def test_losing_a_gradient_or_gaining_a_flag_is_a_warning():
    base = BASE | {CC: BLUR + described("_backward_blur")}
    report = check({CC: BLUR, CU: f"#if TURBO\n{on_gpu('blur')}#endif\n"}, base)
    assert gist(report) == [
        ("warning", "support-removed", "cpu", "_backward_blur"),
        ("warning", "support-removed", "gpu", "blur"),
    ]


def test_what_cannot_be_read_is_neither_a_removal_nor_a_pass():
    report = check({CC: BLUR + "MXNET_OPERATOR_REGISTER_MISSING(sharpen);"})
    assert (report.verdict, gist(report)) == ("incomplete", [])


def test_the_summary_speaks_of_functions_and_passes():
    edited = {
        CC: BLUR + described("sharpen", compute("cpu", "FComputeEx")),
        PASSES: passes("X", "Trim", "Fuse", "Fold"),
    }
    table = changes_table(check(edited).changes)
    assert all(each in table for each in ("adds `FComputeEx`", "adds the pass", "now runs after `Trim`"))
