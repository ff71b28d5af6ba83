"""One person's gait as a page of HTML that needs no other file."""

import base64
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

import cv2
import numpy as np

from jaxpedseg.gait.analysis import ANGLES, UNITS, Figure, Gait
from jaxpedseg.gait.filmstrip import filmstrip
from jaxpedseg.gait.normal import BAND, NORMAL
from jaxpedseg.gait.strides import Stride
from jaxpedseg.joints import SIDES
from jaxpedseg.results.footage import Footage

_TITLES = "Hip flexion", "Knee flexion", "Ankle dorsiflexion"
_LEFT, _WIDTH, _HEIGHT = 34, 280, 200  # of a chart's area, in its own units
_GRID = 20  # degrees, and percent


def page(person: int, gait: Gait, footage: Footage) -> str:
    facts = [
        ("Gait", ("walking", "running")[gait.running] if gait.steps else ""),
        ("Cadence", _number(gait.cadence, "{:.0f} steps a minute")),
        ("Whole strides", str(len(gait.strides))),
        ("Height", _number(gait.height, "{:.2f} m")),
        ("View", _number(np.median(gait.body.obliquity), "{:.0f}° from the side")),
        ("Left and right", _number(np.floor(100 * gait.sides_confidence), "{:.0f}% sure")),
    ]
    return Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        person=person,
        # Without its folders, since reports are passed on. A file's name need not be text.
        source=escape(
            Path(str(footage.about.get("name", ""))).name.encode(errors="replace").decode()
        ),
        facts="".join(
            f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in facts if value
        ),
        notes="".join(f"<li>{note.capitalize()}.</li>" for note in gait.notes),
        charts="".join(_chart(gait, joint) for joint in range(len(ANGLES))),
        band=f"{BAND:.0f}",
        rows="".join(_row(name, figure) for name, figure in gait.figures.items()),
        frames="".join(_frames(gait, footage)),
    )


def _number(value: float, form: str) -> str:
    return "" if np.isnan(value) else form.format(value)


def _row(name: str, figure: Figure) -> str:
    digits = 1 if UNITS[name] == "degrees" else 2
    cells = [
        _number(mean, f"{{:.{digits}f}}")
        + _number(spread, f" <small>± {{:.{digits}f}}</small>")
        + f" <small>({count})</small>" * bool(count)
        for mean, spread, count in zip(*figure[:3], strict=True)
    ]
    cells.append(_number(figure.asymmetry, "{:+z.0f}%"))
    title = f"{name.replace('_', ' ').capitalize()} <small>{UNITS[name]}</small>"
    values = "".join(f"<td>{cell}</td>" for cell in cells)
    return f"<tr><th>{title}</th>{values}<td class=reason>{figure.reason}</td></tr>"


def _chart(gait: Gait, joint: int) -> str:
    sides = [gait.curves(side)[:, joint] for side in SIDES]
    sides = [curves[np.isfinite(curves).all(1)] for curves in sides]
    band = np.concatenate([NORMAL[joint] - BAND, NORMAL[joint, ::-1] + BAND])
    values = np.concatenate([band, *map(np.ravel, sides)])
    low, high = 10 * np.floor(values.min() / 10), 10 * np.ceil(values.max() / 10)

    def x(percent: np.ndarray | float) -> np.ndarray:
        return np.round(_LEFT + np.multiply(percent, _WIDTH / 100), 1)

    def y(degrees: np.ndarray | float) -> np.ndarray:
        return np.round(8 + _HEIGHT * np.subtract(high, degrees) / (high - low), 1)

    def line(kind: str, percent: np.ndarray | list, degrees: np.ndarray | list) -> str:
        points = " ".join(
            f"{a},{b}" for a, b in zip(x(np.array(percent)), y(np.array(degrees)), strict=True)
        )
        return f'<polyline class="{kind}" points="{points}"/>'

    cycle = np.arange(101)
    parts = [] if gait.running else [line("normal", np.r_[cycle, cycle[::-1]], band)]
    for tick in np.arange(np.ceil(low / _GRID) * _GRID, high + 1, _GRID):
        parts.append(line("grid" if tick else "zero", [0, 100], [tick, tick]))
        parts.append(
            f'<text x="{_LEFT - 5}" y="{y(tick) + 4}" text-anchor="end">{tick + 0:.0f}°</text>'
        )
    for tick in range(0, 101, _GRID):
        parts.append(f'<text x="{x(tick)}" y="{_HEIGHT + 24}" text-anchor="middle">{tick}%</text>')
    for side, curves in zip(SIDES, sides, strict=True):
        parts += [
            line(f"{side} stride", cycle, curve) for curve in curves[:: len(curves) // 20 + 1]
        ]
        if len(curves):
            parts.append(line(side, cycle, curves.mean(0)))
        if np.isfinite(off := _toe_off([s for s in gait.strides if s.side == side])):
            parts.append(line(f"{side} off", [off, off], [low, high]))
    box = f'viewBox="0 0 {_LEFT + _WIDTH + 18} {_HEIGHT + 30}" role="img"'
    return f"<figure><h3>{_TITLES[joint]}</h3><svg {box}>{''.join(parts)}</svg></figure>"


def _toe_off(strides: list[Stride]) -> float:
    """In % of the stride."""
    shares = [s.stance_time / s.stride_time for s in strides if s.stance_time > 0]
    return 100 * float(np.mean(shares)) if shares else np.nan


def _frames(gait: Gait, footage: Footage) -> Iterator[str]:
    for caption, picture in filmstrip(gait, footage):
        data = base64.b64encode(cv2.imencode(".jpg", picture[..., ::-1])[1].data).decode()
        image = f'<img alt="" src="data:image/jpeg;base64,{data}">'
        yield f"<figure>{image}<figcaption>{caption}</figcaption></figure>"
