"""Arrays and names as compressed bytes: zlib around the .npy format, or around JSON."""

import io
import json
import zlib
from collections.abc import Sequence

import numpy as np

from hbench.metrics import first_choices


def pack_array(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array.astype("<i4"))
    return zlib.compress(buffer.getvalue())


def unpack_array(blob: bytes) -> np.ndarray:
    array: np.ndarray = np.load(io.BytesIO(zlib.decompress(blob)))
    return array


def pack_hits(truth: np.ndarray, predicted: np.ndarray) -> bytes:
    return np.packbits(first_choices(predicted) == truth).tobytes()


def unpack_hits(blobs: Sequence[bytes], documents: int) -> np.ndarray:
    """A row for each blob."""
    bits = np.frombuffer(b"".join(blobs), np.uint8).reshape(len(blobs), -1)
    return np.unpackbits(bits, axis=1, count=documents).view(bool)


def pack_names(names: Sequence[str]) -> bytes:
    return zlib.compress(json.dumps(names).encode())


def unpack_names(blob: bytes) -> tuple[str, ...]:
    return tuple(json.loads(zlib.decompress(blob)))
