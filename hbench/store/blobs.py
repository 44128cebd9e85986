"""Arrays and taxonomies as compressed bytes: zlib around the .npy format, or around JSON."""

import io
import json
import zlib
from collections.abc import Sequence

import numpy as np

from hbench.labels import Labels, Predictions, label_matrix, matrix_of_sizes
from hbench.records import Benchmark
from hbench.taxonomy import Taxonomy


def pack_arrays(*arrays: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    for array in arrays:
        np.save(buffer, array.astype("<i4"))
    return zlib.compress(buffer.getvalue())


def unpack_array(blob: bytes) -> np.ndarray:
    array: np.ndarray = np.load(io.BytesIO(zlib.decompress(blob)))
    return array


def pack_labels(labels: Labels) -> bytes:
    """Sets are three arrays: all their ids, where each set ends, and the number of nodes."""
    if isinstance(labels, np.ndarray):
        return pack_arrays(labels)
    return pack_arrays(labels.indices, labels.indptr[1:], np.array(labels.shape[1]))


def unpack_labels(blob: bytes) -> Labels:
    content = zlib.decompress(blob)
    ids = np.load(buffer := io.BytesIO(content))
    if buffer.tell() == len(content):
        return ids
    ends, nodes = np.load(buffer), np.load(buffer)
    return matrix_of_sizes(ids, np.diff(ends, prepend=0), int(nodes))


def unpack_predictions(nodes: bytes, ranking: bytes | None) -> Predictions:
    chosen = unpack_labels(nodes)
    if isinstance(chosen, np.ndarray) and chosen.ndim == 2:
        return Predictions.of_one_label(chosen)
    return Predictions(chosen, unpack_array(ranking) if ranking else None)


def pack_hits(benchmark: Benchmark, chosen: Labels) -> bytes:
    true, given = (label_matrix(e, len(benchmark.taxonomy)) for e in (benchmark.truth, chosen))
    return np.packbits(np.diff((true != given).indptr) == 0).tobytes()


def unpack_hits(blobs: Sequence[bytes], documents: int) -> np.ndarray:
    """A row for each blob."""
    bits = np.frombuffer(b"".join(blobs), np.uint8).reshape(len(blobs), -1)
    return np.unpackbits(bits, axis=1, count=documents).view(bool)


def pack_taxonomy(taxonomy: Taxonomy) -> bytes:
    return zlib.compress(json.dumps(taxonomy.as_dict()).encode())


def unpack_taxonomy(blob: bytes) -> Taxonomy:
    return Taxonomy(**json.loads(zlib.decompress(blob)))
