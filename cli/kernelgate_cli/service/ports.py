"""Whether the web server's port is free, and whether it answers."""

import socket

from kernelgate_config.errors import KernelgateError


def free_address(host: str, port: int) -> str:
    """granian would share a port that another service holds, and each would get half of the deliveries."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except (OSError, UnicodeError) as error:
        raise KernelgateError(
            f"cannot listen on {host}:{port}: {error}; set PORT or KERNELGATE_HOST"
        ) from None
    return str(address[0])


def is_listening(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), timeout=1).close()
    except OSError:
        return False
    return True
