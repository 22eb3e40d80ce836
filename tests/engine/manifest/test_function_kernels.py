import pytest

from tests.support.runtime_tree import manifest_of

FOLDER = "onnxruntime/core/providers/webgpu"
CHAIN = ".SetDomain(kOnnxDomain).Provider(kWebGpuExecutionProvider)"


def ranges(kernels):
    return [(each.op, each.since, each.until) for each in kernels]


def test_a_factory_in_another_file_with_template_defaults():
    manifest = manifest_of(
        {
            f"{FOLDER}/cast.h": "template <int First, int Last = First>\nInfo CastInfo(bool wide);",
            f"{FOLDER}/cast.cc": f"""template <int First, int Last>
KernelCreateInfo CastInfo(bool wide) {{
  KernelDefBuilder builder;
  builder.SetName("Cast"){CHAIN};
  if constexpr (First == Last) builder.SinceVersion(First); else builder.SinceVersion(First, Last);
  return {{builder.Build(), [](auto& info) {{ return new Cast(info); }}}};
}}""",
            f"{FOLDER}/provider.cc": """#include "cast.h"
#define CHECK(call) do { auto status = (call); if (!status.IsOK()) throw Error(status); } while (0)
void RegisterKernels(KernelRegistry& registry, bool wide) {
  CHECK(registry.Register(CastInfo<6, 12>(wide)));
  CHECK(registry.Register(CastInfo<13>(wide)));
}""",
        }
    )
    assert ranges(manifest.kernels) == [("Cast", 6, 12), ("Cast", 13, None)]
    assert [(each.path, each.line) for each in manifest.kernels] == [
        (f"{FOLDER}/provider.cc", n) for n in (4, 5)
    ]


def test_the_trees_own_struct_may_hold_the_definition():
    source = f"""struct Info {{ std::unique_ptr<KernelDef> definition; Factory factory; }};
Info AbsInfo() {{ return {{KernelDefBuilder().SetName("Abs"){CHAIN}.Build(), nullptr}}; }}
void RegisterAbs(KernelRegistry& registry) {{ registry.Register(AbsInfo()); registry.Register(7); }}"""
    manifest = manifest_of({f"{FOLDER}/abs.cc": source})
    assert ranges(manifest.kernels) == [("Abs", 1, None)]
    assert [each.reason for each in manifest.unread] == ["what it registers is not understood"]


def test_a_generic_lambda_called_with_a_tag():
    source = f"""void RegisterRange(KernelRegistry& registry) {{
  auto add = [&](auto tag) {{
    using T = decltype(tag);
    registry.Register({{KernelDefBuilder().SetName("Range"){CHAIN}
                           .TypeConstraint("T", DataTypeImpl::GetTensorType<T>()).Build(), nullptr}});
  }};
  add(float{{}});
  add(int32_t{{}});
}}"""
    assert [each.type_token for each in manifest_of({f"{FOLDER}/range.cc": source}).kernels] == [
        "float",
        "int32",
    ]


def test_loops_over_structs():
    source = f"""struct Range {{ int first; std::optional<int> last; }};
void RegisterOne(KernelRegistry& registry, const char* op, std::initializer_list<Range> ranges) {{
  for (const auto& range : ranges) {{
    KernelDefBuilder builder;
    builder.SetName(op){CHAIN};
    if (range.last.has_value()) {{ builder.SinceVersion(range.first, *range.last); }}
    else {{ builder.SinceVersion(range.first); }}
    registry.Register({{builder.Build(), nullptr}});
  }}
}}
void RegisterAll(KernelRegistry& registry) {{
  RegisterOne(registry, "Add", {{{{7, 12}}, {{13, std::nullopt}}}});
  for (int since = 1; since < 3; ++since) RegisterOne(registry, "Sub", {{{{since, since}}}});
}}"""
    manifest = manifest_of({f"{FOLDER}/binary.cc": source})
    assert ranges(manifest.kernels) == [("Add", 7, 12), ("Add", 13, None), ("Sub", 1, 1), ("Sub", 2, 2)]


def test_what_a_session_option_or_a_flag_adds_is_inactive():
    source = f"""template <typename T> KernelCreateInfo RangeInfo() {{
  return KernelCreateInfo(KernelDefBuilder().SetName("Range"){CHAIN}.SinceVersion(11)
                              .TypeConstraint("T", DataTypeImpl::GetTensorType<T>()).Build(), nullptr);
}}
void RegisterRange(KernelRegistry& registry, bool enable_int64) {{
  registry.Register(RangeInfo<float>());
  if (enable_int64) registry.Register(RangeInfo<int64_t>());
#ifdef HALF
  registry.Register(RangeInfo<MLFloat16>());
#endif
}}"""
    manifest = manifest_of({f"{FOLDER}/range.cc": source})
    assert [each.type_token for each in manifest.kernels] == ["float"]
    assert [(each.type_token, each.condition) for each in manifest.inactive] == [
        ("float16", "defined(HALF)"),
        ("int64", "enable_int64"),
    ]


def test_a_builder_changed_on_an_unknown_condition_is_unread():
    source = f"""void RegisterAbs(KernelRegistry& registry) {{
  KernelDefBuilder builder;
  builder.SetName("Abs"){CHAIN}.SinceVersion(13);
  if (DeviceHasHalf()) builder.TypeConstraint("T", DataTypeImpl::GetTensorType<MLFloat16>());
  registry.Register({{builder.Build(), nullptr}});
}}"""
    manifest = manifest_of({f"{FOLDER}/abs.cc": source})
    [unread] = manifest.unread
    assert (manifest.kernels, unread.op, unread.provider) == ((), "Abs", "WebGpuExecutionProvider")
    assert "DeviceHasHalf" in unread.reason


def test_operators_named_at_run_time_are_no_entry():
    source = f"""void RegisterCustom(KernelRegistry& registry, const Op* op) {{
  registry.Register({{KernelDefBuilder().SetName(op->Name()){CHAIN}.Build(), nullptr}});
}}"""
    manifest = manifest_of({f"{FOLDER}/custom.cc": source})
    assert (manifest.kernels, manifest.unread) == ((), ())


def test_directml():
    folder = "onnxruntime/core/providers/dml"
    versions = """namespace Set7 { static const int sc_Add = 7; }
namespace Set8 { static const int sc_Add = Set7::sc_Add; }"""
    by_hand = """struct Dft { static void RegisterDft(IMLOperatorRegistry* registry, int version) {
  MLOperatorKernelDescription description = {};
  description.domain = ""; description.name = "DFT"; description.minimumOperatorSetVersion = version;
  MLOperatorEdgeTypeConstrant first;
  first.typeLabel = "T1";
  std::vector<MLOperatorEdgeDescription> edges{
      MLOperatorEdgeDescription{MLOperatorEdgeType::Tensor, (uint64_t)MLOperatorTensorDataType::Float16}};
  first.allowedTypes = edges.data();
  std::vector<MLOperatorEdgeTypeConstrant> constraints{first};
  description.typeConstraints = constraints.data();
  registry->RegisterOperatorKernel(&description, nullptr);
} };"""
    source = """#include "versions.h"
#include "dft.h"
enum class Masks : uint64_t { Float = 1 << 0, Half = 1 << 1, String = 1 << 2, All = Float | Half | String };
struct OperatorRegistrationInformation {
  const char* operatorName; int sinceVersion; const char* domain;
  gsl::span<char const* const> tensorTypeNames; gsl::span<const Masks> supportedTensorDataTypes;
};
constexpr static std::array<const char*, 1> names = {"T"};
constexpr static std::array<Masks, 1> all = {Masks::All};
#define ROW(set, op, ...) #op, Set##set::sc_##op, kOnnxDomain, __VA_ARGS__,
constexpr static OperatorRegistrationInformation rows[] = {
    {ROW(8, Add, names, all)},
    // {ROW(7, Add, names, all)},
};
void RegisterDml(IMLOperatorRegistry* registry) {
  for (const auto& row : rows) {
    if (bool(supportedTypes & Masks::Float)) edges.push_back(TensorEdgeDesc<float>());
    if (bool(supportedTypes & Masks::Half)) edges.push_back(SequenceEdgeDesc<::MLFloat16>());
    registry->RegisterOperatorKernel(&row);
  }
  Dft::RegisterDft(registry, 17);
}"""
    manifest = manifest_of(
        {f"{folder}/versions.h": versions, f"{folder}/dft.h": by_hand, f"{folder}/table.cpp": source}
    )
    assert manifest.unread == ()
    assert [(each.op, each.since, each.line, each.constraints[0].types) for each in manifest.kernels] == [
        ("Add", 7, 12, ("seq(tensor(float16))", "tensor(float)")),
        ("DFT", 17, 21, ("tensor(float16)",)),
    ]


def registering(body):
    builder = f'KernelDefBuilder().SetName("Abs"){CHAIN}.SinceVersion(since)'
    factory = f"Info Abs(int since) {{ return {{{builder}.Build()}}; }}"
    source = f"{factory}\nStatus RegisterAll(KernelRegistry& registry) {{\n{body}\n}}"
    return manifest_of({f"{FOLDER}/abs.cc": source.replace("ADD", "registry.Register")})


@pytest.mark.parametrize(
    ("body", "versions"),
    [
        ("if (auto status = ADD(Abs(6)); !status.IsOK()) return status;", [6]),
        ("std::call_once(flag, [&] { ADD(Abs(6)); });", [6]),
        (
            "std::array all{6, 13}; std::for_each(all.begin(), all.end(), [&](int v) { ADD(Abs(v)); });",
            [6, 13],
        ),
        ("std::vector<int> all{6, 13}; all.erase(all.begin()); for (int v : all) ADD(Abs(v));", [13]),
        ("auto add = [&](int v) { if (v > 9) ADD(Abs(v)); else ADD(Abs(1)); }; add(13);", [13]),
        ("ADD(Abs(6)); if (1 > 2) ADD(Abs(7)); return Status::OK(); ADD(Abs(8));", [6]),
    ],
)
def test_the_calls_that_the_source_decides(body, versions):
    manifest = registering(body)
    assert ([each.since for each in manifest.kernels], manifest.unread) == (versions, ())


@pytest.mark.parametrize(
    "body",
    [
        "switch (mode) { case 1: ADD(Abs(6)); }",
        "auto add = [&] { ADD(Abs(6)); }; vendor::Later(add);",
        "ADD(Abs(6)), Done();",
        "again: ADD(Abs(6));",
        "return HasFeature() ? ADD(Abs(6)) : Status::OK();",
    ],
)
def test_a_call_in_code_that_is_not_evaluated_is_unread(body):
    [unread] = registering(body).unread
    assert (unread.line, unread.reason) == (
        3,
        "the code around the registration of `Abs(6)` is not evaluated",
    )


def test_a_constant_copy_does_not_follow_its_original():
    body = "std::vector<int> all{6}; const auto old = all; all.push_back(13); for (int v : old) ADD(Abs(v));"
    assert [each.since for each in registering(body).kernels] == [6]
