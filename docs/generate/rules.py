from kernelgate_engine.report.explanation import explain
from kernelgate_engine.report.markdown import table
from kernelgate_engine.rules.framework import all_rules

_RUNTIMES = {"onnxruntime": "ONNX Runtime", "mxnet": "MXNet"}


def render() -> str:
    rows = [
        [
            f"[`{rule.id}`](#{rule.id})",
            rule.severity,
            ", ".join(map(_RUNTIMES.get, rule.dialects)),
            rule.summary,
        ]
        for rule in all_rules()
    ]
    return "\n".join([table(["Rule", "Level", "For", "Fault"], rows), "", *map(explain, all_rules())])
