"""What tuning found: the parameters, their scores, and the loss plot."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from jaxpedseg import scene
from jaxpedseg.io.documents import write_whole
from jaxpedseg.io.params import save_params
from jaxpedseg.tuning.fitting.trials import MEANINGS, Errors

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Round(NamedTuple):
    """Some parameters, and how a run with them scored."""

    params: scene.Params
    errors: Errors
    """On the frames that are held back."""
    overall: float
    """The sum of the errors on all labelled frames."""
    losses: list[float]
    """Of the steps that led here."""

    def is_no_worse_than(self, other: "Round") -> bool:
        return all(self.errors[name] <= error for name, error in other.errors.items())


@dataclass(frozen=True, repr=False)
class Tuned:
    preset: str
    free: tuple[str, ...]
    held_back: list[list[int]]
    """Each clip's frames that only scored."""
    rounds: list[Round]
    """The first is the start."""

    @property
    def best_round(self) -> int:
        """The best overall, among those with no held-back error above the start's. It may be 0."""
        start = self.rounds[0]
        allowed = [i for i, tried in enumerate(self.rounds) if tried.is_no_worse_than(start)]
        return min(allowed, key=lambda index: self.rounds[index].overall)

    @property
    def params(self) -> scene.Params:
        return self.rounds[self.best_round].params

    @property
    def before(self) -> Errors:
        return self.rounds[0].errors

    @property
    def after(self) -> Errors:
        return self.rounds[self.best_round].errors

    def __repr__(self) -> str:
        count = sum(map(len, self.held_back))
        title = f"last {count} frame{'s' * (count > 1)} held back"
        lines = [f"{title:26} before   after  removed"]
        for name, before in self.before.items():
            after = self.after[name]
            removed = 1 - after / before if before else 0
            lines.append(f"{name:26}{before:7.4f} {after:7.4f} {removed:8.0%}   {MEANINGS[name]}")
        if not self.best_round:
            lines.append("No round did better on them, so the parameters are unchanged.")
        return "\n".join(lines)

    def plot(self) -> "Figure":
        """The loss of each step, and the errors on the held-back frames after each round."""
        from matplotlib.figure import Figure  # Slow to import, and needed only here.

        figure = Figure(figsize=(9, 3.5), layout="constrained")
        training, held = figure.subplots(1, 2)
        done = 0
        for number, tried in enumerate(self.rounds):
            if not tried.losses:
                continue
            steps = np.arange(done, done := done + len(tried.losses)) + 1
            [mean] = training.plot(
                steps, gaussian_filter1d(tried.losses, 6), label=f"round {number}"
            )
            training.scatter(steps, tried.losses, 4, color=mean.get_color(), alpha=0.4)
        training.set(title="Training frames", xlabel="step", ylabel="loss of the batch")
        for name in self.before:
            held.plot([tried.errors[name] for tried in self.rounds], marker="o", label=name)
        held.axvline(self.best_round, color="grey", linestyle=":", label="kept")
        held.set(title="Held-back frames", xlabel="round", xticks=range(len(self.rounds)))
        held.legend()
        training.legend()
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
