import pytest

from kernelgate_config.profiles import ONNX_RUNTIME
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.records import Kernel, Manifest, Place
from kernelgate_engine.manifest.registrations import Registrations
from kernelgate_engine.schemas.catalog import read_schemas
from kernelgate_engine.schemas.records import Parameter, TypeParameter
from tests.support.memory_tree import memory_tree

DOMAIN = "com.example"
HEADER = "onnxruntime/core/graph/contrib_ops/defs.h"
DEFS = "onnxruntime/core/graph/contrib_ops/defs.cc"
ENVIRONMENT = "onnxruntime/core/session/environment.cc"
INCLUDE = '#include "core/graph/contrib_ops/defs.h"\n'
MACROS = """
constexpr const char* kExample = "com.example";
#define IN_SET(op, since, body) ONNX_OPERATOR_SET_SCHEMA_EX(op, Example, ::ort::kExample, since, true, body)
#define ONCE(op) static OpSchemaRegistry::OpSchemaRegisterOnce once_##op [[maybe_unused]]
#define LOOSE(op) ONCE(op) = ONNX_NAMESPACE::OpSchema(#op, __FILE__, __LINE__).SetDomain(kExample)
#define FILLED_BY(op, fill) ONCE(op) = fill(OpSchema(#op, __FILE__, __LINE__))
#define OLD_STYLE(op) static OpSchemaRegistry::OpSchemaRegisterOnce(once_##op) ONNX_UNUSED = OpSchema(#op)
"""
SIGNATURE = (
    '.Input(0, "X", "In.", "T").Output(0, "Y", "Out.", "T").TypeConstraint("T", {"tensor(float)"}, "")'
)
NO_CACHE = Cache(None)


def catalog_of(code, files=None, kernels=(), cache=NO_CACHE, **flags):
    tree = memory_tree({HEADER: MACROS, DEFS: INCLUDE + code, **(files or {})})
    return read_schemas(tree, ONNX_RUNTIME, flags, Registrations.of(Manifest(kernels)), cache)


def blur_of(code, **details):
    catalog = catalog_of(code, **details)
    assert not catalog.unread
    [schema] = catalog.versions(DOMAIN, "Blur")
    return schema


def in_function(code, name="RegisterExampleSchemas"):
    return f"void {name}() {{\n{code}\n}}\n"


def row(op, since, owner="Example"):
    return f"GetOpSchema<ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME({owner}, {since}, {op})>()"


def operator_set(rows):
    return f"struct Set {{ static void ForEachSchema(Callback fn) {{\n{rows}\n}} }};\n"


def test_a_signature_is_read_past_documentation_and_inference():
    schema = blur_of(
        in_function("""LOOSE(Blur).SinceVersion(3).Deprecate()
        .SetDoc(R"DOC(Not .Input(9, "Z", "", "T"); )DOC")
        .Attr("radius", "In pixels.", AttributeProto::INT, static_cast<int64_t>(1))
        .Input(1, "mask", "One " "of two.", "tensor(bool)", OpSchema::Optional)
        .Input(0, "X", Describe(), "T")
        .Output(0, "Y", "", "T", ONNX_NAMESPACE::OpSchema::Variadic, false, 1)
        .TypeConstraint("T", {"tensor(int8)", "map(int64, float)", "double"}, "")
        .TypeAndShapeInferenceFunction([](InferenceContext& ctx) { if (ctx.x < 1) { Fail(")"); } });""")
    )
    assert (schema.since, schema.deprecated, schema.active, schema.place) == (3, True, True, Place(DEFS, 3))
    assert schema.inputs == (Parameter("X", "T"), Parameter("mask", "tensor(bool)", "optional"))
    assert schema.outputs == (Parameter("Y", "T", "variadic"),)
    types = ("map(int64,tensor(float))", "tensor(double)", "tensor(int8)")
    assert schema.type_parameters == (TypeParameter("T", types),)


@pytest.mark.parametrize(
    "code",
    [
        f"IN_SET(Blur, 1, OpSchema(){SIGNATURE})\n" + operator_set(f"fn({row('Blur', 1)});"),
        in_function(f"OLD_STYLE(Blur).SetDomain(kExample){SIGNATURE};"),
        f"ONNX_OPERATOR_SCHEMA(Blur).SetDomain(kExample){SIGNATURE};",
        f"void Fill(OpSchema& s) {{ s{SIGNATURE}; }}\n" + in_function("LOOSE(Blur).FillUsing(Fill);"),
        f"Filler Make(const char* doc) {{ return [=](OpSchema& s) {{ s.SetDoc(doc); s{SIGNATURE}; }}; }}\n"
        + in_function('LOOSE(Blur).FillUsing(Make("Blurs."));'),
        f"OpSchema& Fill(OpSchema&& s) {{ return s.SetDomain(kExample){SIGNATURE}; }}\n"
        + in_function("FILLED_BY(Blur, Fill);"),
        f'static OpSchemaRegisterOnce once(OpSchema("Blur").SetDomain(kExample){SIGNATURE});',
        in_function(f'OpSchema s; s.SetName("Blur"); s.SetDomain(kExample){SIGNATURE}; RegisterSchema(s);'),
    ],
    ids=["set", "2020", "ONNX's macro", "filler", "made filler", "elsewhere", "no macro", "statements"],
)
def test_each_way_of_writing_gives_the_same_schema(code):
    schema = blur_of(code)
    assert (schema.since, schema.active) == (1, True)
    assert schema.inputs + schema.outputs == (Parameter("X", "T"), Parameter("Y", "T"))
    assert schema.type_parameters == (TypeParameter("T", ("tensor(float)",)),)


def test_types_may_be_computed_earlier_in_the_function():
    code = in_function("""
        Unrelated(); LOOSE(Other);
        try {
          std::vector<std::string> types = OpSchema::all_float_types_ir4();
          types.emplace_back("tensor(bool)");
          types.erase(std::remove_if(types.begin(), types.end(),
                      [](const std::string& s) { return s.find("16") != std::string::npos; }), types.end());
          std::call_once(flag, [&]() { LOOSE(Blur).TypeConstraint("T", types, ""); });
        } catch (...) {}""")
    assert blur_of(code).type_parameters[0].types == ("tensor(bool)", "tensor(double)", "tensor(float)")


def test_repeated_groups_of_inputs_end_in_a_variadic_one():
    fill = 'AddRepeatedInputs(s, 0, 1024, {"a", "b"}, {"", ""}, {"T", "U"}, OpSchema::Optional);'
    schema = blur_of(f"void Fill(OpSchema& s) {{ {fill} }}\nLOOSE(Blur).FillUsing(Fill);")
    assert [(each.type, each.option) for each in schema.inputs] == [("T", "optional"), ("U", "variadic")]


COPIER = """
void Mirror(const Callback& f, OpSchema&& schema) { f(std::move(OpSchema(schema).SetDomain("mirror"))); }
#define MIRROR(f, op, v) Mirror(f, ::onnx::GetOpSchema<ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME(Onnx, v, op)>())
"""


def test_a_copy_has_the_signature_of_its_original():
    rows = f"MIRROR(fn, Conv, 11); Mirror(fn, {row('Blur', 2)}); MIRROR(fn, Conv, 12);"
    catalog = catalog_of(f"{COPIER}IN_SET(Blur, 2, OpSchema(){SIGNATURE})\n{operator_set(rows)}")
    for domain, op, since in (("ai.onnx", "Conv", 11), (DOMAIN, "Blur", 2)):
        [copy], original = catalog.versions("mirror", op), catalog.at(domain, op, since)
        assert (copy.since, copy.inputs, copy.type_parameters) == (
            since,
            original.inputs,
            original.type_parameters,
        )
    assert "copy of `Conv` 12" in catalog.doubt("mirror", "Conv").reason


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("#ifdef TURBO\nLOOSE(Blur);\n#endif\n", {}),
        ("IN_SET(Blur, 1, OpSchema())\n" + operator_set(f"#ifdef TURBO\nfn({row('Blur', 1)});\n#endif"), {}),
        (
            in_function("LOOSE(Blur);", "RegisterInner")
            + in_function("RegisterInner();", "RegisterAllSchemas")
            + in_function("RegisterAllSchemas();", "RegisterForTools"),
            {ENVIRONMENT: in_function("#ifdef TURBO\nRegisterAllSchemas();\n#endif", "Start")},
        ),
    ],
    ids=["definition", "row", "call"],
)
def test_a_schema_behind_a_flag_is_inactive(code, files):
    assert not blur_of(code, files=files).active
    assert blur_of(code, files=files, TURBO=1).active


@pytest.mark.parametrize(
    "call",
    [
        '.TypeConstraint("T", TypesOfThisMachine(), "")',
        '.Input(Count(), "X", "", "T")',
        ".FillUsing(Missing)",
        ".SinceVersion(kMissing)",
    ],
)
def test_what_the_source_does_not_decide_casts_doubt_on_that_operator_alone(call):
    catalog = catalog_of(in_function(f"LOOSE(Blur){call};\nLOOSE(Sharpen);"))
    assert (catalog.versions(DOMAIN, "Blur"), catalog.doubt(DOMAIN, "Blur").line) == ((), 3)
    assert catalog.can_tell(DOMAIN, "Sharpen")
    assert catalog.can_tell(DOMAIN, "Absent")


def test_a_broken_file_casts_doubt_on_what_is_missing():
    assert "never closed" in catalog_of("LOOSE(Blur); /* ").doubt(DOMAIN, "Blur").reason


def test_the_rest_of_the_tree_is_searched_for_a_kernel_that_lacks_a_schema():
    files = {
        "onnxruntime/core/providers/lens/ops.cc": INCLUDE + "LOOSE(Blur);",
        "onnxruntime/core/session/custom.cc": "void Add(Op* op) { RegisterSchema(Convert(op)); }",
    }
    kernels = tuple(Kernel("Lens", DOMAIN, op, 1, None, (), 0, "k.cc", 1) for op in ("Blur", "Absent"))
    assert blur_of("", files=files, kernels=kernels).place.path.endswith("lens/ops.cc")
    assert not catalog_of("", files).versions(DOMAIN, "Blur")


def test_a_changed_header_is_not_hidden_by_the_cache(tmp_path):
    cache = Cache(tmp_path)
    assert blur_of("LOOSE(Blur);", cache=cache)
    renamed = catalog_of("LOOSE(Blur);", {HEADER: MACROS.replace("com.example", "org.example")}, cache=cache)
    assert (renamed.operators(DOMAIN), renamed.operators("org.example")) == ([], ["Blur"])
