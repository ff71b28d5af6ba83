import os
import subprocess
import sys

import jax
import pytest


@pytest.mark.skipif(jax.__version_info__ >= (0, 12), reason="its fusions are right")
def test_a_plain_jit_has_none_of_the_fusions_that_give_wrong_sums():
    script = """if True:
        import jax, jaxpedseg, numpy as np
        a, b = np.ones((96, 1, 80)), np.ones((96, 99, 80))
        summed = jax.jit(lambda a, b: (a * b).sum(0)).lower(a, b)
        print("ynn_fusion" in summed.compile().as_text())
    """
    own = os.environ | {"XLA_FLAGS": "", "JAX_PLATFORMS": "cpu"}
    line = [sys.executable, "-c", script]
    assert subprocess.check_output(line, env=own, text=True) == "False\n"
