"""Probes of the parts of ONNX Runtime training that need torch."""
