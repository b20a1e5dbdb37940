def parse_port(text):
    """Return text as a TCP port number."""
    port = int(text)
    if not 1 <= port <= 65535:
        raise ValueError(f"port must be betwen 1 and 65535, not {port}")
    return port
