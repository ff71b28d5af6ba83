"""HLS over HTTPS. FFmpeg forgets `ca_file` when it asks for a segment, so Python fetches them."""

import io
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.client import HTTPException
from urllib import request
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

from av.container import InputContainer

from jaxpedseg.io.addresses import shown
from jaxpedseg.io.errors import InputError, LoginRefused
from jaxpedseg.io.video.certificates import trusted_file, untrusted
from jaxpedseg.io.video.decoding import open_container

_LARGEST_PART = 1 << 30  # bytes


def is_secure_playlist(url: str) -> bool:
    return url.startswith("https://") and ".m3u8" in url.lower()


def open_playlist(url: str, timeout: float) -> InputContainer:
    def fetch(part: str, flags: int, options: Mapping[str, str]) -> io.BytesIO:
        headers = {}
        if "end_offset" in options:
            headers["Range"] = f"bytes={options['offset']}-{int(options['end_offset']) - 1}"
        with _explained(url):
            if urlsplit(part).scheme not in ("http", "https"):
                raise InputError(f"{shown(url)} is encrypted, or lists what is not on the web")
            with opener.open(request.Request(part, headers=headers), timeout=timeout) as answer:
                return io.BytesIO(answer.read(_LARGEST_PART))

    with _explained(url):
        parts, logins = urlsplit(url), request.HTTPPasswordMgrWithDefaultRealm()
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2])
        if parts.username:
            login = unquote(parts.username), unquote(parts.password or "")
            logins.add_password(None, f"https://{bare.netloc}", *login)
        opener = request.build_opener(
            request.HTTPSHandler(context=ssl.create_default_context(cafile=trusted_file())),
            request.HTTPBasicAuthHandler(logins),
            request.HTTPCookieProcessor(),
        )
        with opener.open(bare.geturl(), timeout=timeout) as answer:
            moved = answer.url  # Segments are named relative to where a redirection leads.
    options = {"http_persistent": "0", "http_multiple": "0"}  # Those need FFmpeg's own HTTP.
    return open_container(moved, format="hls", options=options, io_open=fetch)


@contextmanager
def _explained(url: str) -> Iterator[None]:
    """Python's own messages may hold the whole URL."""
    try:
        yield
    except InputError:
        raise
    except HTTPError as error:
        kind = LoginRefused if error.code in (401, 403) else InputError
        raise kind(f"{shown(url)}: the server answered {error.code}") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise untrusted(url, cause) from None
        reason = getattr(cause, "strerror", None) or type(cause).__name__
        raise InputError(f"{shown(url)}: {reason}") from None
