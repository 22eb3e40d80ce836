from tests.support.recorded_tree import (
    HASH_TABLE,
    Op,
    findings,
    hash_of,
    hash_table,
    reviewed,
    sources,
    with_hashes,
)

RULE = "bad-hash-reference"
RELU, WIDER = Op("Relu", 14), Op("Relu", 14, "float, double")
OLDEST = 1 << 40


def look_up(value):
    row = f'{{"Relu_14", {value}ULL}},'
    return {HASH_TABLE: f"std::map<std::string, HashValue> static_kernel_hashes{{\n  {row}\n}};\n"}


def test_a_mistyped_target_is_one_finding_with_the_right_hash():
    base = with_hashes(sources(RELU))
    head = with_hashes(sources(WIDER)) | hash_table((hash_of(RELU), hash_of(WIDER) + 1))
    [finding] = reviewed(base, head).findings
    assert (finding.rule, finding.op, finding.path, finding.line) == (RULE, "Relu", HASH_TABLE, 3)
    assert finding.suggestion == f"    {{{hash_of(RELU)}ULL, {hash_of(WIDER)}ULL}},"


def test_entries_do_not_chain():
    first = (OLDEST, hash_of(RELU))
    head = sources(WIDER) | hash_table(first, (hash_of(RELU), hash_of(WIDER)))
    [finding] = findings(RULE, sources(RELU) | hash_table(first), head)
    assert finding.suggestion == f"    {{{OLDEST}ULL, {hash_of(WIDER)}ULL}},"


def test_a_look_up_table_follows_its_kernel():
    base = sources(RELU) | look_up(hash_of(RELU))
    [finding] = findings(RULE, base, base | sources(WIDER))
    assert finding.replace == (str(hash_of(RELU)), str(hash_of(WIDER)))
    assert findings(RULE, base, sources(WIDER) | look_up(hash_of(WIDER))) == []


def test_a_key_names_the_kernel_that_was_meant():
    [finding] = findings(RULE, sources(RELU), sources(RELU) | look_up(OLDEST))
    assert f"CPU Relu 14+ has `{hash_of(RELU)}`" in finding.message


def test_an_old_bad_hash_does_not_block():
    base = sources(RELU) | look_up(OLDEST)
    assert findings(RULE, base, base | sources(RELU, Op("Abs", 13))) == []


def test_a_hash_that_an_unread_kernel_may_have_is_not_called_bad():
    base = sources(RELU, Op("Abs", 13, "NoSuchType"))
    report = reviewed(base, base | hash_table((OLDEST, OLDEST + 8)))
    assert (report.verdict, report.findings) == ("incomplete", ())


def test_an_entry_for_a_hash_that_has_come_back_is_to_be_removed():
    entry = hash_table((hash_of(RELU), hash_of(WIDER)))
    [finding] = findings(RULE, sources(WIDER) | entry, sources(RELU) | entry)
    assert "remove the entry" in finding.message and finding.suggestion is None
