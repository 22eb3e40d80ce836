import pytest

from kernelgate_engine.expected.pinning import pinning_calls
from kernelgate_engine.manifest.records import Constraint, Place
from tests.support.findings import kernel
from tests.support.recorded_tree import (
    HASH_TABLE,
    HASHES,
    Op,
    findings,
    hash_of,
    hash_table,
    reviewed,
    snapshot,
    sources,
    updated,
    with_hashes,
    with_lock,
)

RULE = "hash-changed"
ABS, RELU, WIDER = Op("Abs", 13), Op("Relu", 14, "float, int8_t"), Op("Relu", 14, "float, int8_t, double")
BUILDER = "onnxruntime/core/framework/kernel_def_builder.cc"


@pytest.fixture(scope="module")
def base():
    return with_hashes(sources(ABS, RELU) | hash_table())


def test_updating_the_hash_files_does_not_silence_it_but_either_snippet_does(base):
    head = updated(base | sources(ABS, WIDER))
    [finding] = reviewed(base, head).findings
    assert (finding.rule, finding.op, finding.line) == (RULE, "Relu", 2) and HASH_TABLE in finding.message
    entry, call = finding.snippet.splitlines()
    assert entry == f"{{{hash_of(RELU)}ULL, {hash_of(WIDER)}ULL}},  // ai.onnx, Relu, 14"
    mapped = head | {HASH_TABLE: head[HASH_TABLE].replace("hashes{\n", f"hashes{{\n{entry}\n")}
    assert reviewed(base, mapped).findings == ()
    assert reviewed(base, base | sources(ABS, WIDER._replace(calls=call))).findings == ()


def test_the_pinning_calls_give_the_old_hash_for_every_kind_of_type():
    types = (
        "map(int64,tensor(float))",
        "optional(seq(tensor(string)))",
        "optional(tensor(float16))",
        "seq(map(string,tensor(float)))",
        "seq(tensor(uint8))",
        "sparse_tensor(bool)",
        "tensor(bfloat16)",
    )
    constraints = (Constraint("I", ("tensor(int64)",), Place("", 1)), Constraint("V", types, Place("", 1)))
    old = kernel("Relu", 14, constraints=constraints)
    [new] = snapshot(sources(RELU._replace(calls="".join(pinning_calls(old, old))))).manifest.kernels
    assert [(each.name, each.types) for each in new.hash_constraints] == [
        ("I", ("tensor(int64)",)),
        ("V", types),
    ]


def test_closing_a_range_keeps_the_hash(base):
    assert findings(RULE, base, base | sources(ABS, RELU._replace(until=14))) == []


def test_an_earlier_start_can_only_be_mapped(base):
    [finding] = findings(RULE, base, base | sources(Op("Abs", 6, until=13), RELU))
    assert "ULL" in finding.snippet and "Fixed" not in finding.snippet + finding.message


@pytest.mark.parametrize(
    "ops", [(ABS,), (ABS, RELU._replace(condition="defined(OFF)"))], ids=["removed", "gated"]
)
def test_a_kernel_that_leaves_the_build_takes_its_hash_along(base, ops):
    [finding] = findings(RULE, base, updated(base | sources(*ops)))
    assert finding.at_base and str(hash_of(RELU)) in finding.message


def test_typed_kernels_that_merge_are_mapped_to_the_merged_one():
    typed = [Op("Relu", 14, each, token=each) for each in ("float", "int8_t")]
    base = with_hashes(sources(*typed))
    found = findings(RULE, base, base | sources(RELU))
    assert sorted(each.snippet.partition("  //")[0] for each in found) == sorted(
        f"{{{hash_of(op)}ULL, {hash_of(RELU)}ULL}}," for op in typed
    )
    assert all("Fixed" not in each.snippet and "does not have yet" in each.message for each in found)


def test_an_entry_that_leads_to_another_kernel_is_corrected(base):
    [finding] = findings(RULE, base, base | sources(ABS, WIDER) | hash_table((hash_of(RELU), hash_of(ABS))))
    assert finding.suggestion == f"    {{{hash_of(RELU)}ULL, {hash_of(WIDER)}ULL}},"


def test_removing_an_entry_loses_its_old_hash(base):
    [finding] = findings(RULE, base | hash_table((1 << 40, hash_of(RELU))), base)
    assert (finding.path, finding.op) == (HASH_TABLE, "Relu") and str(1 << 40) in finding.message


def test_it_holds_only_for_hashes_in_the_runtimes_own_files():
    locked = with_lock(sources(RELU))
    assert findings(RULE, locked, locked | sources(WIDER)) == []
    cuda = with_hashes(sources(ABS, RELU._replace(provider="Cuda")))
    assert findings(RULE, cuda, cuda | sources(ABS, WIDER._replace(provider="Cuda"))) == []


def test_deleting_the_files_silences_it_only_if_hashing_goes_too(base):
    base = base | {BUILDER: "void KernelDef::CalculateHash() {}"}
    head = {path: content for path, content in (base | sources(ABS, WIDER)).items() if path != HASHES}
    assert len(findings(RULE, base, head)) == 1
    assert reviewed(base, head | {BUILDER: ""}).findings == ()
