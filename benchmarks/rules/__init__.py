"""How well the rules do on ONNX Runtime's history. Each module is a command, and needs ORT_REPO."""
