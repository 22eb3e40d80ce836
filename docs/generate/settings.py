"""The service's environment variables."""

from kernelgate_config.settings import Settings, variable


def render() -> str:
    rows = [
        "| variable | default | meaning |\n|---|---|---|",
        "| `KERNELGATE_HOME` | the platform's data folder | Database, credentials, mirrors and runtimes. |",
        "| `KERNELGATE_CACHE_DIR` | the platform's cache folder | What can be recomputed from source. |",
    ]
    for name, field in Settings.model_fields.items():
        default = "" if field.default in (None, ()) else f"`{field.default}`"
        rows.append(f"| `{variable(name).replace(' or ', '` or `')}` | {default} | {field.description} |")
    return "\n".join(rows)
