"""The certificates that a stream over TLS is checked against."""

import socket
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

import certifi

from jaxpedseg.io.addresses import shown
from jaxpedseg.io.errors import InputError

_PORTS = {"https": 443, "rtmps": 443, "rtsps": 322}


def trusted_file() -> str:
    """That of SSL_CERT_FILE or of the system. The FFmpeg in PyAV's wheels finds none by itself."""
    return ssl.get_default_verify_paths().cafile or certifi.where()


def untrusted(url: str, error: ssl.SSLCertVerificationError) -> InputError:
    # The rest of the text repeats the host, which may be part of a password.
    cause = error.verify_message.partition(",")[0]
    return InputError(
        f"the certificate of {shown(url)} is not trusted ({cause}); "
        "to trust another issuer, name its file in SSL_CERT_FILE"
    )


def objection(url: str, timeout: float) -> InputError | None:
    """What is wrong with the server's certificate. FFmpeg says only "Input/output error"."""
    with suppress(OSError, ValueError):
        parts = urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname:
            context = ssl.create_default_context(cafile=trusted_file())
            address = parts.hostname, parts.port or _PORTS[parts.scheme]
            try:
                with socket.create_connection(address, timeout) as connection:
                    context.wrap_socket(connection, server_hostname=parts.hostname).close()
            except ssl.SSLCertVerificationError as error:
                return untrusted(url, error)
    return None
