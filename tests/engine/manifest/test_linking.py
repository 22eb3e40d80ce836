import pytest

from kernelgate_config.profiles import ONNX_RUNTIME
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.reader import read_registrations
from tests.support.runtime_tree import KERNELS, TABLE, manifest_of, row, runtime_tree, table


def kernel(op, provider="kCpuExecutionProvider"):
    return f"ONNX_OPERATOR_KERNEL_EX({op}, kOnnxDomain, 13, {provider}, KernelDefBuilder(), {op});\n"


def ops(kernels):
    return [each.op for each in kernels]


def test_a_kernel_counts_when_it_is_defined_and_listed():
    rows = table("BuildKernelCreateInfo<void>,", row("Abs", 13), row("Exp", 6, 12, "float"))
    manifest = manifest_of({KERNELS: kernel("Abs") + kernel("Neg"), TABLE: rows})
    assert (ops(manifest.kernels), ops(manifest.unlisted)) == (["Abs"], ["Neg"])
    [missing] = manifest.undefined
    assert (missing.provider, missing.domain, missing.op) == ("CPUExecutionProvider", "ai.onnx", "Exp")
    assert (missing.since, missing.until, missing.type_token, missing.listing.line) == (6, 12, "float", 5)


@pytest.mark.parametrize(
    ("directive", "flags", "active", "condition"),
    [
        ("#ifdef VENDOR", {}, False, "defined(VENDOR)"),
        ("#ifdef VENDOR", {"VENDOR": 1}, True, "defined(VENDOR)"),
        ("#ifndef DISABLE_ANYTHING", {}, True, "!defined(DISABLE_ANYTHING)"),
        ("#if defined(ENABLE_TRAINING_OPS)", {}, True, "defined(ENABLE_TRAINING_OPS)"),
        (
            "#if defined(ENABLE_TRAINING_OPS)",
            {"ENABLE_TRAINING_OPS": None},
            False,
            "defined(ENABLE_TRAINING_OPS)",
        ),
        ("#if LEVEL > 2\n#else", {"LEVEL": 3}, False, "!(LEVEL > 2)"),
    ],
)
@pytest.mark.parametrize("around", ["definition", "row", "call"])
def test_conditions(around, directive, flags, active, condition):
    def guarded(part, text):
        return f"{directive}\n{text}\n#endif\n" if part == around else text

    caller = f"Status RegisterAll(KernelRegistry& r) {{\n{guarded('call', 'RegisterSome(r);')}\n}}"
    sources = {
        KERNELS: guarded("definition", kernel("Abs")),
        TABLE: table(guarded("row", row("Abs", 13)), function="RegisterSome"),
        "onnxruntime/core/all.cc": caller,
    }
    manifest = manifest_of(sources, flags)
    [found] = manifest.kernels if active else manifest.inactive
    assert found.condition == condition
    assert len(manifest.kernels + manifest.inactive) == 1


def test_inactive_code_sees_the_macros_and_types_under_its_condition():
    source = """#ifdef VENDOR
#define REGISTER(op) ONNX_CPU_OPERATOR_KERNEL(op, 13, KernelDefBuilder().TypeConstraint("T", Types()), op)
auto Types() { return BuildKernelDefConstraints<bool>(); }
#endif
#if defined(VENDOR)
REGISTER(Abs)
#endif"""
    [found] = manifest_of({KERNELS: source, TABLE: table(row("Abs", 13))}).inactive
    assert found.constraints[0].types == ("tensor(bool)",)


def test_a_macro_that_is_empty_in_this_build_gives_an_inactive_kernel():
    source = """#ifdef VENDOR
#define REGISTER(op) ONNX_CPU_OPERATOR_KERNEL(op, 13, KernelDefBuilder(), op)
#else
#define REGISTER(op)
#endif
REGISTER(Abs)"""
    manifest = manifest_of({KERNELS: source, TABLE: table("#ifdef VENDOR", row("Abs", 13), "#endif")})
    assert ([each.condition for each in manifest.inactive], manifest.undefined) == (["defined(VENDOR)"], ())


def test_a_flag_that_a_header_derives():
    sources = {
        "onnxruntime/core/config.h": "#ifndef GUARD\n#define GUARD\n#if ARM\n#define HALF\n#endif\n#endif",
        KERNELS: f'#include "core/config.h"\n#ifdef HALF\n{kernel("Abs")}#endif',
        TABLE: table(row("Abs", 13)),
    }
    assert ops(manifest_of(sources).inactive) == ops(manifest_of(sources, {"ARM": 1}).kernels) == ["Abs"]


def test_one_class_name_in_two_namespaces_is_two_kernels():
    contrib = "onnxruntime/contrib_ops/cpu"
    manifest = manifest_of(
        {
            KERNELS: f"namespace onnxruntime {{\n{kernel('Abs')}}}",
            f"{contrib}/abs.cc": f"namespace onnxruntime::contrib {{\n{kernel('Abs')}}}",
            f"{contrib}/table.cc": table(row("Abs", 13)),
        }
    )
    assert [each.path for each in manifest.kernels + manifest.unlisted] == [f"{contrib}/abs.cc", KERNELS]


def test_rocm_rows_take_cudas_definitions():
    rocm = 'constexpr auto kRocmExecutionProvider = "ROCMExecutionProvider";\n'
    manifest = manifest_of(
        {
            "onnxruntime/core/providers/cuda/abs.cc": kernel("Abs", "kCudaExecutionProvider"),
            "onnxruntime/core/providers/rocm/table.cc": rocm
            + table(row("Abs", 13, provider="kRocmExecutionProvider")),
        }
    )
    [generated], [original] = manifest.kernels, manifest.unlisted
    assert generated.provider == "ROCMExecutionProvider"
    assert generated.hash != original.hash


def test_the_cuda_plugin_build_needs_no_table():
    manifest = manifest_of(
        {"onnxruntime/core/providers/cuda/plugin/abs.cc": kernel("Abs", "kCudaExecutionProvider")}
    )
    assert [each.condition for each in manifest.inactive] == ["defined(BUILD_CUDA_EP_AS_PLUGIN)"]


@pytest.mark.parametrize("name", ["CPU", "CUDA", "Acme"])
def test_a_manifest_of_one_provider_is_that_part_of_the_whole(name):
    cuda = "onnxruntime/core/providers/cuda"
    tree = runtime_tree(
        {
            KERNELS: "ONNX_CPU_OPERATOR_KERNEL(Abs, 13, KernelDefBuilder(), Abs) // kCudaExecutionProvider",
            TABLE: table(row("Abs", 13)),
            f"{cuda}/neg.cc": kernel("Neg", "kCudaExecutionProvider"),
            f"{cuda}/table.cc": table(row("Neg", 13, provider="kCudaExecutionProvider")),
        }
    )
    part, whole = (
        read_registrations(tree, ONNX_RUNTIME, {}, Cache(None), each).manifest for each in ([name], [])
    )
    expected = [each for each in whole.kernels if each.provider.startswith(name)]
    assert list(part.kernels) == (expected or list(whole.kernels))


def test_a_kernel_is_found_by_its_own_name_where_its_class_has_another():
    renamed = kernel("Abs").replace("ONNX_OPERATOR_KERNEL_EX", "RENAMED")
    macro = """#define RENAMED(name, domain, ver, provider, builder, ...) \\
      template <> KernelCreateInfo \\
      BuildKernelCreateInfo<ONNX_OPERATOR_KERNEL_CLASS_NAME(provider, domain, ver, name)>() { \\
        return KernelCreateInfo(builder.SetName("Neg").SetDomain(domain).SinceVersion(ver) \\
                                    .Provider(provider).Build(), nullptr); }
    """
    rows = table(row("Abs", 13), row("Neg", 13))
    before, after = (
        read_registrations(runtime_tree({KERNELS: text, TABLE: rows}), ONNX_RUNTIME, {}, Cache(None))
        for text in (kernel("Neg"), kernel("Neg") + macro + renamed)
    )
    assert (ops(after.operator("Neg").kernels), after.operator("Abs").is_empty) == (["Neg", "Neg"], True)
    assert after.may_differ_from(before) == {"Abs", "Neg"}
    assert ops(after.kernels_mentioning(KERNELS)) == ops(after.manifest.kernels) == ["Neg", "Neg"]


@pytest.mark.parametrize(
    ("lines", "differing"),
    [
        (["", row("Abs", 13), "", row("Neg", 13)], set()),
        ([row("Neg", 13)], {"Abs"}),
        ([row("Abs", 13), row("Abs", 13), row("Neg", 13)], {"Abs"}),
        ([row("Abs", 13), "#ifdef VENDOR", row("Neg", 13), "#endif"], {"Neg"}),
    ],
)
def test_rows_that_only_move_down_are_no_difference_but_have_their_new_lines(tmp_path, lines, differing):
    cache, defined = Cache(tmp_path), {KERNELS: kernel("Abs") + kernel("Neg")}
    before, after = (
        read_registrations(runtime_tree({**defined, TABLE: table(*rows)}), ONNX_RUNTIME, {}, cache)
        for rows in ([row("Abs", 13), row("Neg", 13)], lines)
    )
    assert after.may_differ_from(before) == differing
    places = [side.operator("Neg").registered[0].listings[0].line for side in (before, after)]
    assert places == [4, 3 + lines.index(row("Neg", 13))]
