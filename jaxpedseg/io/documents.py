"""JSON files that carry a format version: run.json and parameter files."""

import json
import os
import re
import threading
import zlib
from pathlib import Path
from typing import Any

from jaxpedseg.io.errors import InputError

VERSION = 2
_NUMBERS = re.compile(r"\[\n[-+.,e\d\s]+\]")  # No JSON string holds a line break.


def read_document(path: Path) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        keys = [key for key, _ in pairs]
        if len(set(keys)) < len(keys):
            raise InputError(f'{path}: the key "{max(keys, key=keys.count)}" stands twice')
        return dict(pairs)

    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=without_repeats)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except ValueError, RecursionError:
        raise InputError(f"{path} is not JSON text in UTF-8") from None
    if not isinstance(document, dict) or "version" not in document:
        raise InputError(f'{path} must be a JSON object with "version": {VERSION}')
    if document["version"] not in range(1, VERSION + 1):
        found = json.dumps(document["version"])
        raise InputError(
            f"{path} has format version {found}, and this release reads up to {VERSION}"
        )
    return document


def write_document(path: Path, content: dict[str, Any], *, sealed: bool = False) -> None:
    """Indented, with each list of numbers on one line. If `sealed`, it ends with its checksum."""
    document = {"version": VERSION} | content
    try:
        text = _text(_sealed(document) if sealed else document)
    except ValueError:
        raise InputError(f"{path} would hold a number that is not finite") from None
    write_whole(path, text)


def is_as_written(path: Path) -> bool:
    """Whether nobody has edited a sealed document. Of one from 0.1.0, only the layout tells."""
    try:
        document = read_document(path)
        return path.read_bytes() == _text(_sealed(document) if "checksum" in document else document)
    except ValueError:
        return False


def _sealed(document: dict[str, Any]) -> dict[str, Any]:
    content = {key: value for key, value in document.items() if key != "checksum"}
    return content | {"checksum": f"{zlib.crc32(_text(content)):08x}"}


def _text(document: dict[str, Any]) -> bytes:
    text = json.dumps(document, indent=2, allow_nan=False) + "\n"
    return _NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text).encode()


def write_whole(path: Path, content: bytes) -> None:
    """After a kill or on a full disk, the file is complete or as it was before."""
    partial = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_native_id()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
