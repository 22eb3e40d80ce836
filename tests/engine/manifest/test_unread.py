"""What cannot be read is listed, never dropped, and never costs much."""

import json
import resource
import subprocess
import sys

import pytest

from kernelgate_engine.cache import Cache
from tests.support.clone import Clone
from tests.support.runtime_tree import FRAMEWORK, KERNELS, TABLE, manifest_of, row, table

GOOD = "onnxruntime/core/providers/cpu/good.cc"
MEMORY_CAP = 1 << 30


def abs_kernel(types="DataTypeImpl::GetTensorType<float>()"):
    return f'ONNX_CPU_OPERATOR_KERNEL(Abs, 13, KernelDefBuilder().TypeConstraint("T", {types}), Abs);\n'


def doubling(count):
    lines = [f"#define M{index}(x) M{index + 1}(x x) M{index + 1}(x x)" for index in range(count)]
    return "\n".join(lines) + f"\n#define M{count}(x) x\n"


HOSTILE = {
    "unterminated comment": (abs_kernel() + "/* " * 200_000, "comment is never closed"),
    "unterminated raw string": (abs_kernel() + 'auto s = R"x(' * 50_000, "raw string is never closed"),
    "unterminated call": ("ONNX_CPU_OPERATOR_KERNEL(Abs,\n" * 50_000, "never closed"),
    "missing endif": ("#ifdef A\n" + abs_kernel(), "no `#endif`"),
    "runaway macro": (doubling(40) + abs_kernel("M0(a)"), "run far longer"),
    "long macro chain": (
        "".join(f"#define M{n} M{n + 1}\n" for n in range(5000)) + abs_kernel("M0"),
        "macros nest more than",
    ),
    "deep brackets": (abs_kernel("(" * 20_000 + ")" * 20_000), "nest more than"),
    "deep templates": (abs_kernel(f"(BuildKernelDefConstraints<{'L<' * 3000}a{'>' * 3000}>())"), "nest"),
    "deep conditions": ("#if A\n" * 20_000 + abs_kernel() + "#endif\n" * 20_000, "nests over"),
    "endless loop": ("auto Types() { while (true) {} }\n" + abs_kernel("Types()"), "run far longer"),
    "endless recursion": ("auto Types() { return Types(); }\n" + abs_kernel("Types()"), "calls nest more"),
    "doubling list": (
        "auto Types() { auto all = BuildKernelDefConstraints<float>();\n"
        "  for (int i = 0; i < 60; ++i) all.insert(all.end(), all.begin(), all.end());\n  return all; }\n"
        + abs_kernel("Types()"),
        "run far longer",
    ),
    "doubling alias": (
        "using L0 = TypeList<float>;\n"
        + "".join(f"using L{n + 1} = mp_append<L{n}, L{n}>;\n" for n in range(40))
        + abs_kernel("BuildKernelDefConstraintsFromTypeList<L40>()"),
        "run far longer",
    ),
    "alias of itself": (
        "using A = B;\nusing B = A;\n" + abs_kernel("BuildKernelDefConstraintsFromTypeList<A>()"),
        "in terms of itself",
    ),
    "include out of the tree": (
        '#include "../../../../../../etc/passwd"\n#include </etc/passwd>\n' + abs_kernel("root"),
        "no value of `root`",
    ),
    "include cycle": ('#include "a.h"\n' + abs_kernel("TYPES"), "no value of `TYPES`"),
    "long name": (
        f"auto Types() {{ \n{'a' * 500_000}(1) 1;\nreturn B; }}\n" + abs_kernel("Types()"),
        "value of `B`",
    ),
    "name everywhere": ("enum E {" + "Kinds,\n" * 500_000 + "};\n" + abs_kernel("Kinds"), "value of `Kinds`"),
    "too large": (abs_kernel() + "// filler\n" * (17 << 17), "over the limit of 16 MiB"),
}


def test_hostile_files_end_as_unread_under_a_memory_cap(tmp_path):
    clone = Clone(tmp_path / "clone")
    folder = "onnxruntime/core/providers/cpu"
    paths = {name: f"{folder}/{name.replace(' ', '_')}.cc" for name in HOSTILE}
    cycle = {f"{folder}/a.h": '#include "b.h"\n', f"{folder}/b.h": '#include "a.h"\n'}
    good = {GOOD: abs_kernel().replace("Abs", "Neg"), TABLE: table(row("Neg", 13))}
    clone.write({**FRAMEWORK, **cycle, **good, **{paths[name]: text for name, (text, _) in HOSTILE.items()}})
    (tmp_path / "outside.cc").write_text(abs_kernel())
    (clone.folder / folder / "link.cc").symlink_to(tmp_path / "outside.cc")

    done = subprocess.run(
        [sys.executable, "-m", "kernelgate_cli", "manifest", "--repo", clone.folder, "--format", "json"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
        timeout=240,
    )

    assert done.returncode == 0, done.stderr
    manifest = json.loads(done.stdout)
    reasons = {each["path"]: each["reason"] for each in manifest["unread"]}
    assert [each["op"] for each in manifest["kernels"]] == ["Neg"]
    assert "symbolic link" in reasons.pop(f"{folder}/link.cc")
    for name, (_, expected) in HOSTILE.items():
        assert expected in reasons.pop(paths[name]), name
    assert reasons == {}


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (
            "auto Of(int) { return A; } auto Of(char*) { return B; } " + abs_kernel("Of(1)"),
            "depends on types",
        ),
        (
            "template <class T> auto Of() { return A; } template <> auto Of<int>() { return B; } "
            + abs_kernel("Of<int>()"),
            "depends on types",
        ),
        (
            "auto Of() { std::vector<MLDataType> all; vendor.Fill(all); return all; } " + abs_kernel("Of()"),
            "no value of `vendor`",
        ),
        (abs_kernel("VendorTypes()"), "no definition of `VendorTypes`"),
        (abs_kernel("DataTypeImpl::GetTensorType<Posit>()"), "`Posit` is not a tensor's element type"),
        (abs_kernel("BuildKernelDefConstraintsFromTypeList<Missing>()"), "no type list `Missing`"),
    ],
)
def test_an_undecided_kernel_is_named_and_its_row_is_not_undefined(source, reason):
    manifest = manifest_of({KERNELS: f"\n{source}", TABLE: table(row("Abs", 13))})
    [unread] = manifest.unread
    assert (unread.line, unread.provider, unread.op) == (2, "CPUExecutionProvider", "Abs")
    assert reason in unread.reason
    assert manifest.kernels == manifest.undefined == ()


@pytest.mark.parametrize(
    "source", ["REGISTER_VENDOR_KERNEL(Abs, 13)", "VENDOR_OP(Abs, 13, KernelDefBuilder(), Abs);"]
)
def test_a_registration_macro_that_is_defined_nowhere(source):
    [unread] = manifest_of({KERNELS: f"namespace a {{\n{source}\n}}"}).unread
    assert (unread.line, unread.reason) == (2, f"the macro `{source.partition('(')[0]}` is not defined here")


def conflict(ours, theirs):
    return f"<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> topic\n"


def test_a_file_with_conflict_markers_gives_neither_side():
    manifest = manifest_of({KERNELS: "\n" + conflict(abs_kernel(), ""), TABLE: table(row("Abs", 13))})
    [unread] = manifest.unread
    assert (unread.path, unread.line, manifest.kernels) == (KERNELS, 2, ())
    assert "conflict markers" in unread.reason


@pytest.mark.parametrize("form", ["#define Kind {}", "using Kind = {};"])
def test_nothing_is_taken_from_a_header_with_conflict_markers(tmp_path, form):
    header = KERNELS.replace("kernels.cc", "kind.h")
    source = '#include "kind.h"\n' + abs_kernel("DataTypeImpl::GetTensorType<Kind>()")
    files = {KERNELS: source, TABLE: table(row("Abs", 13)), header: form.format("float")}
    assert len(manifest_of(files, cache=Cache(tmp_path)).kernels) == 1
    manifest = manifest_of(files | {header: conflict(form.format("float"), "")}, cache=Cache(tmp_path))
    [unread] = manifest.unread
    assert f"{header}, but at line 1 it holds the conflict markers" in unread.reason


@pytest.mark.parametrize(
    "damaged",
    [
        conflict("#define HAS_ABS 1", ""),
        conflict("", "") + "#define HAS_ABS 1\n",
        "#if 1 / 0\n#define HAS_ABS 1\n#endif\n",
    ],
)
def test_a_condition_on_a_macro_of_a_damaged_header_is_not_taken_as_false(tmp_path, damaged):
    header = KERNELS.replace("kernels.cc", "has.h")
    source = f'#include "has.h"\n#ifdef HAS_ABS\n{abs_kernel()}#endif\n'
    files = {KERNELS: source, TABLE: table(row("Abs", 13)), header: "#define HAS_ABS 1\n"}
    assert len(manifest_of(files, cache=Cache(tmp_path)).kernels) == 1
    manifest = manifest_of(files | {header: damaged}, cache=Cache(tmp_path))
    assert ([each.path for each in manifest.unread], manifest.inactive) == ([KERNELS], ())


def test_conflict_markers_in_a_comment_are_text():
    source = f"/*\n{conflict('a', 'b')}*/\n{abs_kernel()}"
    assert len(manifest_of({KERNELS: source, TABLE: table(row("Abs", 13))}).kernels) == 1


def test_a_file_whose_name_is_not_utf8(tmp_path):
    path = KERNELS.replace("kernels", "caf\udce9")
    [unread] = manifest_of({path: abs_kernel()}, cache=Cache(tmp_path)).unread
    assert (unread.path, unread.reason) == (path, "its name is not UTF-8")


@pytest.mark.parametrize("statement", [":: x;", "r.Register(BuildKernelCreateInfo<*>());"])
def test_code_with_no_word_where_one_is_due(statement):
    body = f"{statement} registry.Register(Make(1));"
    manifest = manifest_of({KERNELS: f"void RegisterAll(KernelRegistry& registry) {{ {body} }}"})
    assert "no definition of `Make` was found in the tree" in [each.reason for each in manifest.unread]


def test_a_fault_of_the_reader_costs_one_file_and_is_not_kept(tmp_path, monkeypatch):
    files = {KERNELS: abs_kernel(), TABLE: table(row("Abs", 13))}
    with monkeypatch.context() as broken:
        broken.setattr("kernelgate_engine.manifest.builder.kernel_hash", None)
        [unread] = manifest_of(files, cache=Cache(tmp_path)).unread
    assert (unread.path, "TypeError" in unread.reason) == (KERNELS, True)
    assert len(manifest_of(files, cache=Cache(tmp_path)).kernels) == 1
