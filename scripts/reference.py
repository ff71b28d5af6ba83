"""Write docs/reference.md from the docstrings: python scripts/reference.py"""

import ast
import functools
import importlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
PACKAGES = (
    *("", "scene", "scene.lookahead", "scene.tracks", "person", "person.cues", "pose", "shape"),
    *("background", "network", "image", "tuning", "streams", "synthetic", "evaluation.metrics"),
)
STEPS = {
    "Li 2013, step by step": {
        "image.edges": ["oriented_edges"],
        "shape.chamfer": ["point_costs", "chamfer_distances"],
        "shape.tree": ["normalised_cut"],
        "shape.search": ["beam_search"],
        "pose.particles": ["reweigh", "resample"],
        "pose.gait": ["gait_angles"],
        "pose.dynamics": ["advance"],
        "pose.likelihoods": ["colour", "motion", "silhouette"],
        "person.paper_cues": ["clusters", "mean_motion", "skeleton", "persistence"],
        "person.cues": ["total"],
        "image.guided": ["guided_filter"],
        "image.matting": ["bayesian_matte"],
    },
    "Zhu 2012, step by step": {
        "background.density": ["density", "observe"],
        "background.meanshift": ["mean_shift", "curvature", "variance_from_curvature", "merge"],
        "background.classifier": ["bayes"],
    },
}
INTRODUCTION = """# Reference

`scripts/reference.py` writes this page from the docstrings. The tests run each example among the
names of its function's module, with `jax` imported. [api.md](api.md) is the introduction.
"""


def module_of(name: str) -> ModuleType:
    return importlib.import_module(f"jaxpedseg.{name}".rstrip("."))


@functools.cache
def definitions(module: str) -> dict[str, tuple[ast.stmt, str, str]]:
    """Each name's statement, docstring and own module, through any imports within the package."""
    file = Path(inspect.getfile(importlib.import_module(module)))
    file = stub if (stub := file.with_suffix(".pyi")).exists() else file
    body, found = ast.parse(file.read_text("utf-8")).body, {}
    for node, after in zip(body, [*body[1:], None], strict=True):
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name):
                found[name] = node, ast.get_docstring(node) or "", module
            case (
                ast.Assign([ast.Name(name)])
                | ast.AnnAssign(ast.Name(name))
                | ast.TypeAlias(ast.Name(name))
            ):
                found[name] = node, _text(after), module
            case ast.ImportFrom(str(origin), names, level) if level or "jaxpedseg" in origin:
                origin = f"{module}.{origin}" if level else origin
                if file.stem == "__init__" and origin != module:
                    found |= {a.name: d for a in names if (d := definitions(origin).get(a.name))}
    return found


def _text(node: ast.stmt | None) -> str:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return inspect.cleandoc(node.value.value) if is_text else ""


def heading(name: str, node: ast.stmt) -> str:
    if isinstance(node, ast.FunctionDef):
        bare = ast.parse(f"def f({ast.unparse(node.args)}): ...").body[0].args
        for argument in ast.walk(bare):
            argument.annotation = None
        return f"{name}({ast.unparse(bare)})"
    return name


def fields(node: ast.stmt) -> Iterator[str]:
    """Of a class: those that have a docstring, and then the names of the rest."""
    body, rest = node.body if isinstance(node, ast.ClassDef) else [], []
    for field, after in zip(body, [*body[1:], None], strict=False):
        if isinstance(field, ast.AnnAssign):
            name, text = ast.unparse(field.target), _text(after)
        elif isinstance(field, ast.FunctionDef):
            name, text = field.name, (ast.get_docstring(field) or "").partition("\n\n")[0]
        else:
            continue
        if text and name[0] != "_":
            yield f"- `{name}`: {' '.join(text.split())}"
        elif name[0] != "_":
            rest.append(f"`{name}`")
    if rest:
        yield f"- {', '.join(rest)}"


def markdown(docstring: str) -> Iterator[str]:
    for paragraph in filter(None, docstring.split("\n\n")):
        if paragraph.startswith(">>>"):
            yield f"```pycon\n{paragraph}\n```"
        elif paragraph.startswith("Args:"):
            arguments = re.sub(r"\n {8}", " ", paragraph).splitlines()[1:]
            yield "\n".join(re.sub(r" +([^:]+):", r"- `\1`:", a, count=1) for a in arguments)
        else:
            yield paragraph


def entry(package: str, name: str) -> Iterator[str]:
    node, docstring, _ = definitions(module_of(package).__name__)[name]
    yield f"### `{heading(f'{package}.{name}'.lstrip('.'), node)}`"
    yield from markdown(docstring)
    yield from filter(None, ["\n".join(fields(node))])


def page() -> str:
    parts, shown = [INTRODUCTION.strip()], set()
    for title, modules in STEPS.items():
        parts.append(f"## {title}")
        for module, names in modules.items():
            parts += [part for name in names for part in entry(module, name)]
            shown |= {(f"jaxpedseg.{module}", name) for name in names}
    for package in PACKAGES:
        module = module_of(package)
        parts += [f"## `{module.__name__}`", *markdown(inspect.getdoc(module) or "")]
        known = definitions(module.__name__)
        listed = getattr(module, "__all__", None) or [
            n for n in known if known[n][1] and n[0] != "_"
        ]
        for name in sorted(known.keys() & set(listed) - {"__version__"}):
            if (known[name][2], name) in shown:
                parts.append(f"`{package}.{name}` is among the papers' steps above.")
            else:
                parts += entry(package, name)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
