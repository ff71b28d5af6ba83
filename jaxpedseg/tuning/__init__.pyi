from .descent import Batch, Config, Params, State, init, step
from .leaves import (
    GROUPS,
    Range,
    chosen,
    is_tunable,
    named,
    no_offsets,
    range_of,
    shifted,
    with_blank_retouch,
    without_blank_retouch,
)
from .losses import JointTarget, MaskTarget, joint_loss, mask_loss
from .replays import PersonReplay, Replay, RetouchReplay, SceneReplay, replay_kind

__all__ = [
    "GROUPS",
    "Batch",
    "Config",
    "JointTarget",
    "MaskTarget",
    "Params",
    "PersonReplay",
    "Range",
    "Replay",
    "RetouchReplay",
    "SceneReplay",
    "State",
    "chosen",
    "init",
    "is_tunable",
    "joint_loss",
    "mask_loss",
    "named",
    "no_offsets",
    "range_of",
    "replay_kind",
    "shifted",
    "step",
    "with_blank_retouch",
    "without_blank_retouch",
]
