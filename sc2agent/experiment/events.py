"""Reading a run's evaluations from its TensorBoard files, which may be growing still."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError
from tensorboard.compat.proto.event_pb2 import Event

from sc2agent.core.errors import UsageError
from sc2agent.experiment.tables import Series

_PREFIX = "evaluation/score"
_TAG = re.compile(rf"{_PREFIX}(_\w+)?")
_HEAD, _CHECKSUM_BYTES = struct.Struct("<Q4x"), 4


def read_evaluations(folder: Path) -> Series:
    """The mean score of each evaluation. A run that has no such files has none."""
    scores = {}
    for path in sorted(folder.glob("events.out.tfevents.*")):
        try:
            wanted = (record for record in _records(path) if _PREFIX.encode() in record)
            for event in map(Event.FromString, wanted):
                for value in event.summary.value:
                    if _TAG.fullmatch(value.tag) and np.isfinite(value.simple_value):
                        scores[event.step] = value.simple_value
        except (DecodeError, OSError) as error:
            raise UsageError(f"{folder.name}/{path.name} cannot be read") from error
    steps, values = np.array(sorted(scores.items()), float).reshape(-1, 2).T
    return Series(steps, values, {})


def _records(path: Path) -> Iterator[bytes]:
    """Up to one that is cut short. TensorBoard's own reader would load TensorFlow."""
    data, start = path.read_bytes(), _HEAD.size
    while start <= len(data):
        end = start + _HEAD.unpack_from(data, start - _HEAD.size)[0]
        if end + _CHECKSUM_BYTES <= len(data):
            yield data[start:end]
        start = end + _CHECKSUM_BYTES + _HEAD.size
