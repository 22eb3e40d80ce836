import pytest

from tests.support.runtime_tree import KERNELS, TABLE, manifest_of, row, table

FLOAT = "DataTypeImpl::GetTensorType<float>()"


def relu(builder=f'KernelDefBuilder().TypeConstraint("T", {FLOAT})', since=14):
    return f"ONNX_CPU_OPERATOR_KERNEL(Relu, {since}, {builder}, Relu);\n"


def only_kernel(source, more=None, flags=None):
    manifest = manifest_of({KERNELS: source, TABLE: table(row("Relu", 14)), **(more or {})}, flags)
    assert manifest.unread == ()
    [kernel] = manifest.kernels
    return kernel


def types_of(expression, before="", more=None, flags=None):
    source = f"{before}\n{relu(f'KernelDefBuilder().TypeConstraint(NAME, {expression})')}"
    [constraint] = only_kernel(source.replace("NAME", '"T"'), more, flags).constraints
    return " ".join(each.removeprefix("tensor(").removesuffix(")") for each in constraint.types)


def test_the_hash_is_that_of_a_saved_model():
    # From ONNX Runtime's `onnx.cpu.json`, for Relu 6-12 on float.
    source = (
        f'ONNX_CPU_OPERATOR_VERSIONED_KERNEL(Relu, 6, 12, KernelDefBuilder().TypeConstraint("T", {FLOAT}), R)'
    )
    [kernel] = manifest_of({KERNELS: source, TABLE: table(row("Relu", 6, 12))}).kernels
    assert (kernel.provider, kernel.domain, kernel.since, kernel.until) == (
        "CPUExecutionProvider",
        "ai.onnx",
        6,
        12,
    )
    assert kernel.hash == 17992752176767437224


def test_fixed_types_replace_all_others_in_the_hash():
    wider = 'KernelDefBuilder().TypeConstraint("T", BuildKernelDefConstraints<float, double>())'
    fixed = only_kernel(
        relu(f'{wider}.TypeConstraint("U", {FLOAT}).FixedTypeConstraintForHash("T", {{{FLOAT}}})')
    )
    assert fixed.hash == only_kernel(relu()).hash != only_kernel(relu(wider)).hash
    assert len(fixed.constraints) == 2


def test_default_types_are_hashed_and_enabled_types_matched():
    both = "BuildKernelDefConstraints<float, double>()"
    kernel = only_kernel(
        relu(f'KernelDefBuilder().TypeConstraint("T", {both}, BuildKernelDefConstraints<float>())')
    )
    assert kernel.constraints[0].types == ("tensor(float)",)
    assert kernel.hash == only_kernel(relu(f'KernelDefBuilder().TypeConstraint("T", {both})')).hash


@pytest.mark.parametrize(
    ("before", "expression", "expected"),
    [
        ("", f"std::vector<MLDataType>{{{FLOAT}, DataTypeImpl::GetTensorType<Int4x2>()}}", "float int4"),
        ("using A = TypeList<int8_t>;", "BuildKernelDefConstraintsFromTypeList<A>()", "int8"),
        ("typedef MLFloat16 Half;", "DataTypeImpl::GetTensorType<Half>()", "float16"),
        (
            "using A = TypeList<bool, float>;\n"
            "template <typename L> using Wide = boost::mp11::mp_set_union<L, TypeList<float, double>>;",
            "BuildKernelDefConstraintsFromTypeList<boost::mp11::mp_remove<Wide<A>, bool>>()",
            "double float",
        ),
        (
            "using A = TypeList<float\n#if !defined(DISABLE_FLOAT8_TYPES)\n, Float8E5M2\n#endif\n"
            "#ifdef OTHER\n, bool\n#endif\n>;",
            "BuildKernelDefConstraintsFromTypeList<A>()",
            "float float8e5m2",
        ),
        (
            "namespace a { using L = TypeList<bool>; }\nnamespace b { using L = TypeList<double>; }",
            "BuildKernelDefConstraintsFromTypeList<b::L>()",
            "double",
        ),
        (
            "namespace a { using L = TypeList<bool>; }\nnamespace b {\nusing L = TypeList<double>;",
            "BuildKernelDefConstraintsFromTypeList<L>()",
            "double",
        ),
        (f"const std::vector<MLDataType> all({{{FLOAT}}});", "all", "float"),
        (f"auto Of(int a, int b) {{ return 0; }}\nauto Of(int a) {{ return {FLOAT}; }}", "Of(1)", "float"),
        (f"const auto* all = new std::vector<MLDataType>{{{FLOAT}}};", "*all", "float"),
        (
            "std::vector<MLDataType> Types(bool wide = true) {\n"
            f"  std::vector<MLDataType> types{{{FLOAT}}};\n"
            "  if (wide) types.push_back(DataTypeImpl::GetTensorType<int64_t>());\n"
            "  return types;\n}",
            "Types()",
            "float int64",
        ),
        (
            "template <typename... T> Types Of() { return {DataTypeImpl::GetTensorType<T>()...}; }",
            "(Of<bool, uint8_t>())",
            "bool uint8",
        ),
        (
            "static const auto kTypes = []() { auto all = BuildKernelDefConstraints<bool>();\n"
            "  const auto& more = BuildKernelDefConstraints<float>();\n"
            "  all.insert(all.end(), more.begin(), more.end()); return all; }();",
            "kTypes",
            "bool float",
        ),
    ],
)
def test_type_expressions(before, expression, expected):
    assert types_of(expression, before) == expected


def test_types_that_are_not_tensors():
    expression = (
        "{DataTypeImpl::GetType<std::vector<std::map<int64_t, float>>>(), "
        "DataTypeImpl::GetOptionalType<TensorSeq, bool>(), DataTypeImpl::GetSparseTensorType<float>()}"
    )
    [constraint] = only_kernel(relu(f'KernelDefBuilder().TypeConstraint("T", {expression})')).constraints
    assert constraint.types == (
        "optional(seq(tensor(bool)))",
        "seq(map(int64,tensor(float)))",
        "sparse_tensor(float)",
    )


def test_a_function_declared_in_a_header_is_found_in_its_source_file():
    more = {
        "onnxruntime/core/lists.h": "const std::vector<MLDataType>& Types(bool wide = true);",
        "onnxruntime/core/elsewhere.cc": "const std::vector<MLDataType>& Types(bool wide) {\n"
        "  return wide ? BuildKernelDefConstraints<double>() : BuildKernelDefConstraints<float>(); }",
    }
    assert types_of("Types()", '#include "core/lists.h"', more) == "double"


def test_blanket_lists_are_read_from_the_tree_and_marked():
    [constraint] = only_kernel(
        relu('KernelDefBuilder().TypeConstraint("T", DataTypeImpl::AllTensorTypes())')
    ).constraints
    assert constraint.from_blanket_list
    assert len(constraint.types) == 9


def test_type_control():
    before = """
#define TAG(op, index) ::control::Default<class op##Tag, index>
#define ORT_SPECIFY_OP_KERNEL_ARG_DEFAULT_TYPES(op, index, ...) \\
  template <> struct TypesHolder<TAG(op, index)> { using types = TypeList<__VA_ARGS__>; };
#define ENABLED(op, index) ::control::EnabledTypes<::control::TypesHolder<TAG(op, index)>, void>::types
ORT_SPECIFY_OP_KERNEL_ARG_DEFAULT_TYPES(Relu, 0, float, int8_t);
ORT_SPECIFY_OP_KERNEL_ARG_DEFAULT_TYPES(Relu, 1, bool);
using Enabled = ENABLED(Relu, 0);"""
    assert types_of("BuildKernelDefConstraintsFromTypeList<Enabled>()", before) == "float int8"


def test_each_part_is_placed_where_it_is_written():
    header = """#define REGISTER(type, since) \\
  ONNX_CPU_OPERATOR_TYPED_KERNEL(Relu, since, type, KernelDefBuilder() \\
    .TypeConstraint("T", DataTypeImpl::GetTensorType<type>()) \\
    .InputMemoryType(OrtMemTypeCPUInput, {1, 2}).Alias(0, 3), Relu)"""
    sources = {
        "onnxruntime/core/wrap.h": header,
        KERNELS: '#include "core/wrap.h"\nint x; REGISTER(int8_t,\n 14)',
        TABLE: table(row("Relu", 14, token="int8_t")),
    }
    [kernel] = manifest_of(sources).kernels
    assert (kernel.path, kernel.line, kernel.range_place.line) == (KERNELS, 2, 3)
    assert (kernel.constraints[0].place.path, kernel.constraints[0].place.line) == (
        "onnxruntime/core/wrap.h",
        3,
    )
    assert [(each.side, each.index, each.place.line) for each in kernel.indices] == [
        ("input", 1, 4),
        ("input", 2, 4),
        ("input", 0, 4),
        ("output", 3, 4),
    ]
    assert (kernel.type_token, kernel.token_types) == ("int8_t", ("tensor(int8)",))
    assert [(each.path, each.line) for each in kernel.listings] == [(TABLE, 3)]


def test_a_macro_is_the_one_in_force_where_it_is_used():
    define = "#define REGISTER(op) ONNX_CPU_OPERATOR_KERNEL(op, {}, KernelDefBuilder(), op)\n"
    source = f"{define.format(6)}REGISTER(Abs)\n#undef REGISTER\n{define.format(13)}REGISTER(Neg)"
    manifest = manifest_of({KERNELS: source, TABLE: table(row("Abs", 6), row("Neg", 13))})
    assert [(each.op, each.since) for each in manifest.kernels] == [("Abs", 6), ("Neg", 13)]


@pytest.mark.parametrize(
    "use", ["#define EACH(since, M) M(since)\nEACH(14, ADD_RELU)", "#define GO(op) ADD_##op(14)\nGO(RELU)"]
)
def test_a_wrapper_that_another_macro_is_handed_or_pastes(use):
    assert only_kernel(f"#define ADD_RELU(since) {relu(since='since')}{use}").line == 3


def test_a_list_in_another_file_is_read_with_the_includers_macro():
    source = '#define ADD(op) ONNX_CPU_OPERATOR_KERNEL(op, 14, KernelDefBuilder(), op)\n#include "ops.inc"'
    kernel = only_kernel(source, {"onnxruntime/core/providers/cpu/ops.inc": "\nADD(Relu)"})
    assert (kernel.path, kernel.line) == ("onnxruntime/core/providers/cpu/ops.inc", 2)


def test_comments_strings_and_dead_code_register_nothing():
    other = relu(since=6).strip()
    source = f'// {other}\n/* \n{other} */\n#if 0\n{other}\n#endif\nauto s = R"x(\n{other})x";\n{relu()}'
    manifest = manifest_of({KERNELS: source, TABLE: table(f"// {row('Relu', 6)}", row("Relu", 14))})
    assert (len(manifest.kernels), manifest.unlisted, manifest.undefined, manifest.unread) == (1, (), (), ())


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("note", "caf\xe9").encode("latin-1"),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\\\n", "\\ \n").encode(),
        lambda text: text.replace("  ", "\t").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["crlf", "bom", "latin-1", "no-last-newline", "space-after-backslash", "tabs", "cr", "utf-16"],
)
def test_a_file_as_people_save_it(saved):
    text = f"#define REGISTER() \\\n  {relu()}// note\nREGISTER()\n"
    assert only_kernel(saved(text)) == only_kernel(text)


def test_a_forks_provider_and_domain_need_no_settings():
    source = """
constexpr const char* kAcme = "AcmeExecutionProvider";
constexpr char kAcmeDomain[] = "com." "acme";
ONNX_OPERATOR_KERNEL_EX(Warp, kAcmeDomain, 1, kAcme, KernelDefBuilder(), Warp);
"""
    rows = table(row("Warp", 1, provider="kAcme", domain="kAcmeDomain"))
    [kernel] = manifest_of({"onnxruntime/vendor/acme/warp.cu": source + rows}).kernels
    assert (kernel.provider, kernel.domain) == ("AcmeExecutionProvider", "com.acme")


def test_a_plugin_has_its_own_macros_and_names_itself():
    folder = "onnxruntime/core/providers/plug"
    macros = """
#define ONNX_OPERATOR_KERNEL_EX(op, domain, version, builder, kernel) \\
  template <> OrtStatus* BuildKernelCreateInfo<p_##op##_##domain##_ver##version>(char* ep) { \\
    try { Ort::KernelDef def = builder.SetOperatorType(#op).SetDomain(domain) \\
            .SetSinceVersion(version, version).SetExecutionProvider(ep).Build(); } catch (...) {} }"""
    builder = (
        'Ort::KernelDefBuilder().AddTypeConstraint("T", GetTensorType(ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT))'
    )
    [kernel] = manifest_of(
        {
            f"{folder}/macros.h": macros,
            f"{folder}/factory.h": 'struct Factory { const std::string ep_name_{"PlugEp"}; };',
            f"{folder}/kernels/relu.cc": '#include "../macros.h"\n'
            f"ONNX_OPERATOR_KERNEL_EX(Relu, kOnnxDomain, 14, {builder}, R)",
            f"{folder}/table.cc": table("BuildKernelCreateInfo<class p_Relu_kOnnxDomain_ver14>,"),
        }
    ).kernels
    assert (kernel.provider, kernel.until, kernel.constraints[0].types) == ("PlugEp", 14, ("tensor(float)",))


def test_hashes_written_in_source():
    source = """void UpdateHashForBackwardsCompatibility(HashValue& hash) {
  static const Map hashes{{111111111111ULL, 222222222222ULL},  // {1ULL, 2ULL}
                          {"Transpose_1", 333333333333ULL}};
  return is_signed ? 444444444444444ULL : 0;
}"""
    references = manifest_of({"onnxruntime/core/framework/hashes.cc": source}).hash_references
    assert [(each.hash, each.replaces, each.label, each.place.line) for each in references] == [
        (222222222222, 111111111111, "", 2),
        (333333333333, None, "Transpose_1", 3),
        (444444444444444, None, "", 4),
    ]
