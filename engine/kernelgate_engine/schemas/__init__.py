"""Operator schemas: those of ONNX, and those that the tree defines."""
