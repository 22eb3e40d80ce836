"""What the App asks of GitHub."""

from kernelgate_config.app_manifest import EVENTS, PERMISSIONS, PURPOSES


def render() -> str:
    rows = [f"| `{name}` | {level} | {PURPOSES[name]} |" for name, level in PERMISSIONS.items()]
    events = ", ".join(f"`{event}`" for event in EVENTS)
    return "\n".join(["| permission | level | why |", "|---|---|---|", *rows, "", f"Events: {events}."])
