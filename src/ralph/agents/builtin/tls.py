"""One TLS context for the process."""

import ssl
from functools import cache

import httpx2


@cache
def tls() -> ssl.SSLContext:
    """Loading the certificates takes longer than all the rest of a pass's set-up."""
    return httpx2.create_ssl_context()
