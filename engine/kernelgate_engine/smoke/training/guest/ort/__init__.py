"""Probes of ONNX Runtime's on-device training API."""
