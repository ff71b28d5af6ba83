"""The parameters of earlier format versions, as today's."""

import copy
from typing import Any

# Version 2 has the person network. These set the rules that it replaced.
RETIRED = {
    "person.fixed": ("least_foreground",),
    "person.moving": ("least_foreground",),
    "tracks": ("blind_rate", "evidence", "outline", "plain", "plane", "sure", "unsure_shrink"),
    "tracks.birth": ("limb", "limb_share", "odd", "oddest", "present"),
    "tracks.fate": ("certain", "narrowest", "settle", "travel", "widest", "width_memory"),
    "tracks.fit": ("blind", "sliver"),
    "tracks.link": ("ground", "undetected", "veto", "worth"),
}


def upgraded(params: Any, version: int) -> Any:
    """The `params` of a document. What is not understood is left for the reader to name."""
    if version > 1:
        return params
    params = copy.deepcopy(params)
    for branch, keys in RETIRED.items():
        for key in keys:
            _branch(params, branch).pop(key, None)
    return params


def _branch(params: Any, name: str) -> dict[str, Any]:
    for key in name.split("."):
        params = params.get(key) if isinstance(params, dict) else None
    return params if isinstance(params, dict) else {}
