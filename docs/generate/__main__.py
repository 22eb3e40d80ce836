"""Rewrites the generated blocks of the named pages, or of all and the policy's JSON Schema."""

import sys
from pathlib import Path

from docs.generate import pages, policy_schema, regenerated

for page in [Path(name) for name in sys.argv[1:]] or pages():
    written = page.read_text(encoding="utf-8")
    if (current := regenerated(written)) != written:
        page.write_text(current, encoding="utf-8", newline="\n")
        print(f"rewrote {page.name}")
if not sys.argv[1:]:
    policy_schema.FILE.write_text(policy_schema.render(), encoding="utf-8", newline="\n")
