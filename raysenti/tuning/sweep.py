"""A sweep's folder: a manifest that lists the trials as they end, their curves, and at last the best run."""

import re
from dataclasses import asdict, dataclass, field
from typing import Literal

from raysenti.location import Location
from raysenti.progress import spelled
from raysenti.storage import UNFINISHED, Json, Kind, changes_from

SWEEP = Kind("sweep", format=1)
BEST_RUN, CURVES = "best", "tensorboard"


@dataclass
class Trial:
    number: int
    settings: Json
    status: Literal["running", "finished", "stopped", "failed"] = "running"
    looks: list[Json] = field(default_factory=list)
    seconds: float = 0.0
    ended_after: float | None = None
    """Seconds from the start of the command that ended it."""
    error: str | None = None

    @property
    def dev_loss(self) -> float:
        return self.looks[-1]["dev_loss"]

    def report(self) -> Json:
        last = self.looks[-1] if self.looks else {}
        return asdict(self) | {key: last.get(key) for key in ("dev_loss", "dev_accuracy")}

    def __str__(self) -> str:
        return ", ".join(f"{name}={spelled(value)}" for name, value in self.settings.items())


class Sweep:
    def __init__(self, folder: Location, request: Json) -> None:
        """Take up the unfinished sweep of this request, or else begin anew."""
        self.folder, self.request, self.trials = folder, request, []
        before = SWEEP.manifest_at(folder)
        if before and before.get(UNFINISHED) and not changes_from(before["request"], request):
            self.trials = [Trial(**trial) for trial in before["trials"]]
        elif before:
            self._delete_curves()

    @property
    def best(self) -> Trial | None:
        """By dev loss, among those that ran to their end."""
        finished = (trial for trial in self.trials if trial.status == "finished")
        return min(finished, key=lambda trial: trial.dev_loss, default=None)

    def save(self) -> None:
        self._write({UNFINISHED: True, "trials": list(map(asdict, self.trials))})

    def finish(self, report: Json) -> None:
        self._write({"report": report})

    def abandon(self) -> None:
        """With nothing to keep, the folder is free for another try, unless it holds an earlier sweep's run."""
        self.trials = []
        self._delete_curves()
        self.save()
        if len(self.folder.children()) == 1:
            self.folder.delete()

    def _delete_curves(self) -> None:
        children = (self.folder / CURVES).children()
        ours = [child for child in children if re.fullmatch(r"trial-\d+", child.name)]
        for place in [self.folder / CURVES] if ours == children else ours:
            place.delete()

    def _write(self, contents: Json) -> None:
        SWEEP.write_manifest(self.folder, {**contents, "request": self.request, "files": {}})
