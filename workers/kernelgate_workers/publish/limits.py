"""GitHub's limit on a comment, a review and a check's summary."""

MAX_BYTES = 65_535

_CUT = "\n\n… (cut short)"


def fitted(text: str, limit: int = MAX_BYTES) -> str:
    """At most `limit` bytes. A lone surrogate, from a file name that is not UTF-8, becomes `?`."""
    content = text.encode(errors="replace")
    if len(content) <= limit:
        return content.decode()
    kept = content[: limit - len(_CUT.encode())].decode(errors="ignore")
    # At a line's end, since a code span that is cut open lets out the text that it quotes.
    return (kept.rpartition("\n")[0] or kept) + _CUT
