"""The joints' names, apart from `pose`, so that reading a result needs no JAX."""

SIDES = ("left", "right")
_PARTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = ("head_top", "neck", *(f"{side}_{part}" for part in _PARTS for side in SIDES))
BONES = (
    ("head_top", "neck"),
    ("left_hip", "right_hip"),
    *(("neck", f"{side}_shoulder") for side in SIDES),
    *(
        (f"{side}_{upper}", f"{side}_{lower}")
        for upper, lower in (
            ("shoulder", "elbow"),
            ("elbow", "wrist"),
            ("shoulder", "hip"),
            ("hip", "knee"),
            ("knee", "ankle"),
        )
        for side in SIDES
    ),
)
