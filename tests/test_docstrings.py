import doctest
import importlib
from pathlib import Path

import jax
import pytest

PACKAGE = Path(__file__).parents[1] / "jaxpedseg"
WITH_EXAMPLES = [
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_give_what_they_show(name):
    failed, attempted = doctest.testmod(importlib.import_module(name), extraglobs={"jax": jax})
    assert attempted and not failed
