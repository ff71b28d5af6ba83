"""URLs as they may be shown. Cameras take passwords in every part but the host and the port."""

import re
from urllib.parse import urlsplit

_SCHEME = r"[A-Za-z][A-Za-z\d+.-]+"
_HOST = re.compile(r"([\w.-]*|\[[\da-fA-F:.]+\])(:\d{1,5})?")
# An address whose scheme was left out or mistyped is told by a login, a query or a port.
_LOGIN = r"\S*?\w:(?:\S*[^\W\d]\S* )?\S*@"
_QUERY = r"\S*?(?:[?&;]\w+|(?i:pass\w*|pwd|token))="
_PORT = r"(?:\S*@)?\w+(?:\.[\w-]+)*:\d+/"
# It runs to the line's last @, since a password may hold spaces. A path has one slash for two.
_IN_TEXT = re.compile(
    rf"(?:\b{_SCHEME}:/|(?<!\S)(?={_LOGIN}|{_QUERY}|{_PORT}))(?:.*@)?\S*?(?=[:;,']?(?:\s|$))",
)


def is_url(text: str) -> bool:
    return re.match(f"{_SCHEME}://", text) is not None


def is_address(text: str) -> bool:
    """Also one that lacks its scheme."""
    return _IN_TEXT.search(re.sub(r"\s", "_", text)) is not None


def shown(address: str) -> str:
    """The scheme, the host and the port; without the host if it cannot be told from a secret."""
    scheme = found[0] if (found := re.match(f"{_SCHEME}://?", address)) else ""
    try:
        parts = urlsplit("//" + address.removeprefix(scheme))
    except ValueError:
        return f"{scheme}***"
    _, login, host = parts.netloc.rpartition("@")
    # After the host, an @ may end a password that holds / ? or #. In `?pwd=a@b` it does not.
    query = parts.query if login else parts.query.partition("=")[0]
    doubtful = "@" in parts.path + query + parts.fragment
    return scheme + (host if _HOST.fullmatch(host) and not doubtful else "***")


def without_secrets(text: str) -> str:
    """Every address in a message cut down to what may be shown."""
    return _IN_TEXT.sub(lambda found: shown(found[0]), text)
