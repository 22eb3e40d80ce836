import subprocess
import sys

import pytest

from kernelgate_config.profiles import MXNET, ONNX_RUNTIME
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.records import Kernel, Manifest, Place
from kernelgate_engine.manifest.registrations import Registrations
from kernelgate_engine.schemas.catalog import Catalog, read_schemas
from kernelgate_engine.schemas.records import Parameter, Pin, Schema, UnreadSchema
from kernelgate_engine.schemas.standard import load_standard
from kernelgate_engine.source.tree import SUBMODULE_MODE, Entry
from tests.support.memory_tree import memory_tree

ONNX = "ai.onnx"
COMMIT = "f7ee1ac60d06abe8e26c9b6bbe1e3db5286b614b"
NO_CACHE = Cache(None)
NEWEST = load_standard(NO_CACHE).releases[-1].opsets[ONNX]


def dependencies(archive):
    return f"# Name;Url;SHA1\nonnx_tensorrt;https://example.invalid/v9.9.zip;0\nonnx;https://example.invalid/{archive};0\n"


def kernel(op, since, domain=ONNX, provider="CPUExecutionProvider"):
    return Kernel(provider, domain, op, since, None, (), 0, "kernel.cc", 1)


def catalog_of(archive, *kernels, files=None):
    tree = memory_tree({"cmake/deps.txt": dependencies(archive), **(files or {})})
    return read_schemas(tree, ONNX_RUNTIME, {}, Registrations.of(Manifest(kernels)), NO_CACHE)


def sinces(catalog, op, domain=ONNX):
    return [schema.since for schema in catalog.versions(domain, op)]


@pytest.mark.parametrize(
    ("archive", "text", "opset"),
    [
        ("archive/refs/tags/v1.14.0.zip", "v1.14.0", 19),
        ("archive/refs/heads/rel-1.14.1.zip", "rel-1.14.1", 19),
        ("archive/refs/tags/v1.16.7.tar.gz", "v1.16.7", 21),
        ("archive/refs/tags/v1.17.0rc2.zip", "v1.17.0rc2", 22),
    ],
)
def test_a_tag_or_branch_names_a_release(archive, text, opset):
    pin = catalog_of(archive).pin
    assert (pin.text, pin.opsets[ONNX], pin.place) == (text, opset, Place("cmake/deps.txt", 3))
    assert not pin.inferred


def test_dependencies_saved_on_windows_give_the_same_pin():
    saved = "\ufeff" + dependencies("v1.14.0.zip").replace("\n", "\r\n").rstrip()
    assert catalog_of("", files={"cmake/deps.txt": saved}).pin == catalog_of("v1.14.0.zip").pin


def test_schemas_newer_than_the_pin_do_not_exist():
    catalog = catalog_of("v1.14.0.zip")
    assert sinces(catalog, "Resize") == [10, 11, 13, 18, 19]
    assert sinces(catalog, "Gelu") == []
    assert sinces(catalog, "LabelEncoder", "ai.onnx.ml") == [1, 2]
    assert catalog.at(ONNX, "Resize", 17).since == 13
    assert catalog.at(ONNX, "Resize", 9) is None


def test_types_are_spelt_as_kernels_spell_them():
    [schema] = catalog_of("v1.14.0.zip").versions("ai.onnx.ml", "ZipMap")
    assert schema.inputs == (Parameter("X", "tensor(float)"),)
    assert schema.type_parameters[0].types == (
        "seq(map(int64,tensor(float)))",
        "seq(map(string,tensor(float)))",
    )


def test_a_bare_commit_takes_the_opsets_of_the_cpu_kernels():
    kernels = kernel("Relu", 14), kernel("Split", 18, provider="CUDAExecutionProvider")
    pin = catalog_of(f"{COMMIT}.zip", *kernels, kernel("LabelEncoder", 1, "ai.onnx.ml")).pin
    assert (pin.text, pin.inferred, pin.opsets[ONNX], pin.opsets["ai.onnx.ml"]) == (COMMIT, True, 14, 1)


@pytest.mark.parametrize("mistyped", [17, 99])
def test_a_mistyped_version_does_not_move_an_inferred_pin(mistyped):
    pin = catalog_of(f"{COMMIT}.zip", kernel("Relu", 14), kernel("Abs", mistyped)).pin
    assert (pin.opsets[ONNX], pin.newer_than_package) == (14, False)


def test_a_submodule_is_a_pin():
    tree = memory_tree({}).with_entries({"cmake/external/onnx": Entry(SUBMODULE_MODE, COMMIT)})
    pin = read_schemas(tree, ONNX_RUNTIME, {}, Registrations.of(Manifest((kernel("Abs", 13),))), NO_CACHE).pin
    assert (pin.text, pin.place.path, pin.opsets[ONNX]) == (COMMIT, "cmake/external/onnx", 13)


def test_past_the_installed_package_nothing_can_be_told():
    catalog = catalog_of("v9.0.0.zip")
    assert catalog.can_tell(ONNX, "Relu", through=NEWEST)
    assert not catalog.can_tell(ONNX, "Relu", through=NEWEST + 1)
    assert "upgrade" in catalog.doubt(ONNX, "Relu").reason


def test_kernels_just_past_the_package_mean_a_newer_commit():
    last = max(load_standard(NO_CACHE).schemas, key=lambda schema: schema.since)
    catalog = catalog_of(f"{COMMIT}.zip", kernel(last.op, last.since), kernel("Relu", NEWEST + 1))
    assert catalog.pin.newer_than_package


def test_the_trees_patch_can_keep_a_deprecated_schema():
    patch = "@@ -1,4 +1,3 @@\n     GroupNormalization,\n     18,\n     OpSchema()\n-        .Deprecate()\n"
    patched = catalog_of("v1.18.0.zip", files={"cmake/patches/onnx/onnx.patch": patch})
    assert catalog_of("v1.18.0.zip").at(ONNX, "GroupNormalization", 18).deprecated
    assert not patched.at(ONNX, "GroupNormalization", 18).deprecated


def test_a_schema_that_onnx_edited_in_place_is_as_the_pin_had_it():
    old, new = catalog_of("v1.17.0.zip"), catalog_of("v1.20.0.zip")
    assert [each.at(ONNX, "GroupNormalization", 18).deprecated for each in (old, new)] == [False, True]
    types = [each.at(ONNX, "Erf", 13).type_parameters[0].types for each in (old, new)]
    assert ["tensor(int8)" in each for each in types] == [True, False]


def test_a_new_pin_changes_only_the_operators_of_its_opsets():
    changed = catalog_of("v1.12.0.zip").changed_since(catalog_of("v1.11.0.zip"))
    assert (ONNX, "STFT") in changed
    assert (ONNX, "Relu") not in changed


def own(op, line=1, **fields):
    return Schema(
        "com.example", op, 1, fields.pop("inputs", ()), (), (), place=Place("defs.cc", line), **fields
    )


def test_a_moved_schema_is_no_change():
    base = Catalog([own("Moved"), own("Edited"), own("Gone")], Pin("", {}))
    head = Catalog([own("Moved", 9), own("Edited", inputs=(Parameter("X", "T"),))], Pin("", {}))
    assert head.changed_since(base) == {("com.example", "Edited"), ("com.example", "Gone")}


def test_an_active_schema_outranks_its_inactive_twin():
    catalog = Catalog([own("Twin", 1, active=False), own("Twin", 2), own("Twin", 3)], Pin("", {}))
    assert [schema.place.line for schema in catalog.versions("com.example", "Twin")] == [2]


def test_an_unread_schema_casts_doubt_on_its_operator_alone():
    unread = UnreadSchema(Place("defs.cc", 7), "no idea", op="Hard")
    catalog = Catalog([own("Easy")], Pin("", {}), [unread])
    assert catalog.doubt("com.example", "Hard").line == 7
    assert catalog.can_tell("com.example", "Easy")
    assert catalog.can_tell("com.example", "Absent")
    assert catalog.changed_since(Catalog([own("Easy")], Pin("", {}))) == {("", "Hard")}


def test_an_unread_schema_with_no_name_may_be_any_that_is_missing():
    catalog = Catalog([own("Easy")], Pin("", {}), [UnreadSchema(Place("defs.cc", 7), "no idea")])
    assert catalog.can_tell("com.example", "Easy")
    assert not catalog.can_tell("com.example", "Absent")


def test_mxnet_has_no_schemas():
    assert read_schemas(memory_tree({}), MXNET, {}, Registrations.of(Manifest()), NO_CACHE).domains == []


def test_a_warm_run_does_not_import_onnx(tmp_path):
    program = (
        "import pathlib, sys\n"
        "from kernelgate_engine.cache import Cache\n"
        "from kernelgate_engine.schemas.standard import load_standard\n"
        "schemas = load_standard(Cache(pathlib.Path(sys.argv[1]))).schemas\n"
        "print(len(schemas), 'onnx.onnx_cpp2py_export' in sys.modules)"
    )

    def run():
        return subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True).split()

    cold, warm = run(), run()
    assert (cold[1], warm[1]) == ("True", "False")
    assert cold[0] == warm[0]
