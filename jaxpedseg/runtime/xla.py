"""A fault of XLA that a user's own `jax.jit` of the core would meet."""

import os
from importlib.metadata import version

YNN_FUSION = "xla_cpu_experimental_ynn_fusion_type"
"""Before JAX 0.12, these fusions give wrong sums of some broadcast products."""


def avoid_wrong_sums() -> None:
    """XLA reads its flags once, at JAX's first computation. A user's own choice stands."""
    flags = os.environ.get("XLA_FLAGS", "")
    if version("jaxlib").startswith(("0.10.", "0.11.")) and YNN_FUSION not in flags:
        os.environ["XLA_FLAGS"] = f"{flags} --{YNN_FUSION}=".strip()
