"""The service's processes, and the one that starts and watches them."""
