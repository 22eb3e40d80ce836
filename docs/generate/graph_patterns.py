from kernelgate_engine.report.markdown import table
from kernelgate_engine.smoke.graph.generate.pattern import patterns_by_family


def render() -> str:
    rows = [
        [str(family.__doc__), ", ".join(f"`{pattern.name}`" for pattern in patterns)]
        for family, patterns in patterns_by_family().items()
    ]
    return table(["Family", "Patterns"], rows)
