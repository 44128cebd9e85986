"""Arrays and taxonomies as compressed bytes: zlib around the .npy format, or around JSON."""

import io
import json
import zlib
from collections.abc import Sequence

import numpy as np

from hbench.metrics import first_choices
from hbench.taxonomy import Taxonomy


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


def pack_taxonomy(taxonomy: Taxonomy) -> bytes:
    return zlib.compress(json.dumps(taxonomy.as_dict()).encode())


def unpack_taxonomy(blob: bytes) -> Taxonomy:
    return Taxonomy(**json.loads(zlib.decompress(blob)))
