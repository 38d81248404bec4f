"""Rows of different lengths in two flat arrays, which Numba, Arrow and Ray all share without copying."""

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

    def padded(self) -> np.ndarray:
        """One matrix, with zeros after each row's end."""
        lengths = self.lengths
        real = np.arange(lengths.max()) < lengths[:, None]
        matrix = np.zeros(real.shape, self.values.dtype)
        matrix[real] = self.values
        return matrix


def _one_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
