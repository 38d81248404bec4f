"""Rows of different lengths in two flat arrays, which Numba, Arrow and Ray all share without copying."""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np
import pyarrow as pa

compiled = numba.njit(cache=True, nogil=True)


@dataclass(frozen=True)
class Ragged:
    values: np.ndarray
    offsets: np.ndarray
    """Row i is `values[offsets[i]:offsets[i + 1]]`."""

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: np.ndarray) -> "Ragged":
        return cls(values, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def counting(cls, lengths: np.ndarray) -> "Ragged":
        """Rows that each count up from 0."""
        return cls.from_lengths(np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths), lengths)

    @classmethod
    def from_lists(cls, lists: pa.ChunkedArray) -> "Ragged":
        array = _one_array(lists)
        return cls.from_lengths(array.flatten().to_numpy(), array.value_lengths().to_numpy())

    @classmethod
    def from_strings(cls, strings: pa.Array | pa.ChunkedArray) -> "Ragged":
        """Each string's UTF-8 bytes. A null is empty."""
        array = _one_array(strings).cast(pa.large_string()).fill_null("")
        _, offsets, data = array.buffers()
        bounds = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
        return cls(np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0])

    def to_lists(self) -> pa.LargeListArray:
        return pa.LargeListArray.from_arrays(self.offsets, self.values)

    def to_strings(self) -> pa.LargeStringArray:
        buffers = pa.py_buffer(self.offsets), pa.py_buffer(self.values)
        return pa.LargeStringArray.from_buffers(len(self), *buffers)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def take(self, rows: np.ndarray) -> "Ragged":
        return self.spans(self.offsets[rows], self.offsets[rows + 1])

    def spans(self, starts: np.ndarray, stops: np.ndarray) -> "Ragged":
        """A row for each span of the values."""
        pieces = [self.values[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
        return Ragged.from_lengths(np.concatenate([self.values[:0], *pieces]), stops - starts)

    def ends(self, head: int, tail: int) -> "Ragged":
        """Longer rows lose their middle."""
        lengths = self.lengths
        position = Ragged.counting(lengths).values
        kept = (position < head) | (position >= np.repeat(lengths - tail, lengths))
        return Ragged.from_lengths(self.values[kept], lengths.clip(max=head + tail))

    def between(self, first: Sequence[int], last: Sequence[int]) -> "Ragged":
        """Every row, with these values before and after it."""
        edges = np.column_stack([self.offsets[:-1], self.offsets[1:]]).repeat([len(first), len(last)], axis=1)
        values = np.insert(self.values, edges.ravel(), np.tile([*first, *last], len(self)))
        return Ragged.from_lengths(values, self.lengths + len(first) + len(last))

    def paired_with(self, other: "Ragged") -> "Ragged":
        """Two rows in each: the length of ours, ours, and the other's."""
        joined = np.insert(self.values, np.repeat(self.offsets[1:], other.lengths), other.values)
        values = np.insert(joined, (self.offsets + other.offsets)[:-1], self.lengths)
        return Ragged.from_lengths(values, 1 + self.lengths + other.lengths)

    def unpaired(self) -> tuple["Ragged", "Ragged"]:
        starts = self.offsets[:-1] + 1
        middles = starts + self.values[starts - 1]
        return self.spans(starts, middles), self.spans(middles, self.offsets[1:])

    def padded(self, width: int | None = None) -> np.ndarray:
        """One matrix, with zeros after each row's end."""
        lengths = self.lengths
        real = np.arange(width or lengths.max()) < lengths[:, None]
        matrix = np.zeros(real.shape, self.values.dtype)
        matrix[real] = self.values
        return matrix


def _one_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
