"""What the rules that MXNet shares with ONNX Runtime look for in MXNet."""
