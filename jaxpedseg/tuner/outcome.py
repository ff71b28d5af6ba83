"""What tuning found: the parameters, their scores, and the loss plot."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from jaxpedseg import scene
from jaxpedseg.io.documents import write_whole
from jaxpedseg.io.params import save_params
from jaxpedseg.tuner.scores import MEANINGS, Errors

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Tuned:
    params: scene.Params = field(repr=False)
    """Those of `best_round`."""
    preset: str
    free: tuple[str, ...] = field(repr=False)
    held_back: list[list[int]]
    """Each clip's frames that only scored."""
    errors: list[Errors]
    """On those frames, at the start and after each round."""
    losses: list[float] = field(repr=False)
    """Of each step."""
    best_round: int
    """0 if no round beat the start."""

    @property
    def before(self) -> Errors:
        return self.errors[0]

    @property
    def after(self) -> Errors:
        return self.errors[self.best_round]

    def __str__(self) -> str:
        count = sum(map(len, self.held_back))
        title = f"{count} frame{'s' * (count > 1)} held back"
        lines = [f"{title:22} before   after  removed"]
        for name, before in self.before.items():
            after = self.after[name]
            removed = 1 - after / before if before else 0
            lines.append(f"{name:22}{before:7.4f} {after:7.4f} {removed:8.0%}   {MEANINGS[name]}")
        if not self.best_round:
            lines.append("No round did better on them, so the parameters are unchanged.")
        return "\n".join(lines)

    def plot(self) -> "Figure":
        """The loss of each step, and the errors on the held-back frames after each round."""
        from matplotlib.figure import Figure  # Slow to import, and needed only here.

        figure = Figure(figsize=(9, 3.5), layout="constrained")
        taught, held = figure.subplots(1, 2)
        taught.plot(np.arange(len(self.losses)) + 1, self.losses, linewidth=1)
        taught.set(title="Taught frames", xlabel="step", ylabel="loss of the batch")
        for name in self.before:
            held.plot([errors[name] for errors in self.errors], marker="o", label=name)
        held.axvline(self.best_round, color="grey", linestyle=":", label="kept")
        held.set(title="Held-back frames", xlabel="round", xticks=range(len(self.errors)))
        held.legend()
        return figure

    def save(self, path: Path) -> None:
        """Write the parameter file, and the plot beside it."""
        record = {"held_back": self.held_back, "before": self.before, "after": self.after}
        save_params(path, self.params, self.preset, tuning=record)
        write_whole(plot_path(path), self._repr_png_())

    def _repr_png_(self) -> bytes:
        self.plot().savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


def plot_path(params: Path) -> Path:
    return params.with_suffix(".loss.png")
