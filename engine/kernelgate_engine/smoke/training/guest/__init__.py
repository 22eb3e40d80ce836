"""What runs in the sandbox. It imports only the standard library, NumPy and the runtime under test."""
