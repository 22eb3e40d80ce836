from kernelgate_workers.publish.comments import marked
from kernelgate_workers.publish.limits import MAX_BYTES


def test_a_comment_that_is_cut_short_leaves_no_code_span_open():
    line = "- `@everyone é and a long name of a file`"
    body = marked("answer", "\n".join([line] * 2000))
    assert MAX_BYTES - 100 < len(body.encode()) <= MAX_BYTES
    assert set(body.splitlines()[1:]) == {line, "", "… (cut short)"}
