"""Trials as TensorBoard events. Each is a small file of its own, since S3 cannot append, so all show at once."""

import io
import time

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.plugins.scalar.summary_v2 import scalar_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from raysenti.location import Location
from raysenti.training.job import LOOKS, Look
from raysenti.tuning.sweep import CURVES, Trial


def write_settings(sweep: Location, trial: Trial) -> None:
    settings = {name: "none" if value is None else value for name, value in trial.settings.items()}
    _write(sweep, trial, 0, [hparams_pb(settings, trial_id=_name(trial))])


def write_look(sweep: Location, trial: Trial, look: Look) -> None:
    """The step is the percentage of the trial that is done."""
    _write(sweep, trial, 100 * look.number // LOOKS, [scalar_pb(name, value) for name, value in look.figures.items()])


def _name(trial: Trial) -> str:
    return f"trial-{trial.number:03d}"


def _write(sweep: Location, trial: Trial, step: int, summaries: list[Summary]) -> None:
    buffer = io.BytesIO()
    for summary in summaries:
        RecordWriter(buffer).write(Event(wall_time=time.time(), step=step, summary=summary).SerializeToString())
    (sweep / CURVES / _name(trial) / f"events.out.tfevents.{time.time_ns()}").write(buffer.getvalue())
