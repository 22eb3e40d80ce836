"""The policy of a tree."""

from kernelgate_config.errors import KernelgateError
from kernelgate_config.policy import Policy
from kernelgate_engine.source.tree import Tree, Unreadable, as_text

POLICY_PATHS = (".github/kernelgate.yml", ".github/kernelgate.yaml")
MAX_POLICY_BYTES = 256 << 10


def read_policy(tree: Tree) -> Policy:
    """The defaults if the tree has no policy file."""
    present = [path for path in POLICY_PATHS if path in tree]
    if not present:
        return Policy()
    if len(present) > 1:
        raise KernelgateError(f"both {' and '.join(present)} exist; keep one")
    try:
        content = tree.read(present[0], MAX_POLICY_BYTES)
    except Unreadable as error:
        raise KernelgateError(str(error)) from None
    text = as_text(content).replace("\xa0", " ")  # As pasted from a web page.
    # YAML is slow to import, and the policy that `init` writes is all comments.
    if all(line.strip()[:1] in ("", "#") for line in text.splitlines()):
        return Policy()
    from kernelgate_config.policy.loader import parse_policy
    from kernelgate_engine.rules.framework import all_rules

    return parse_policy(text, present[0], tuple(rule.id for rule in all_rules()))
