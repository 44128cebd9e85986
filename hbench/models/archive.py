"""A zip whose arrays can be memory-mapped: uncompressed .npy members that start on a boundary."""

import mmap
import struct
import zlib
from math import prod
from pathlib import Path
from typing import IO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np

_ALIGNMENT = 64  # As .npy aligns its data within a member.
_PADDING_FIELD = 0xD935  # The one that Android's zipalign uses.
_HEADER = struct.Struct("<26xHH")  # A member's own, which ends in the sizes of its name and extras.
_EXTRAS_BYTES = 4 + 20  # The padding's own header, and ZIP64's field.


def new_member(archive: ZipFile, name: str) -> IO[bytes]:
    info = ZipInfo(name)
    padding = -(archive.start_dir + _HEADER.size + len(name.encode()) + _EXTRAS_BYTES) % _ALIGNMENT
    info.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
    return archive.open(info, "w", force_zip64=True)


class Members:
    """An open zip's members, by name. Each is held to its checksum as it is read."""

    def __init__(self, archive: ZipFile, mapped: bool = False) -> None:
        self._found: dict[str, tuple[ZipFile, ZipInfo]] = {}
        self.include(archive)
        self._outermost, self._map = archive, None
        if mapped and archive.fp:
            # Kernels take only arrays that could be written to. No write reaches the file.
            self._map = mmap.mmap(archive.fp.fileno(), 0, access=mmap.ACCESS_COPY)

    def include(self, archive: ZipFile, prefix: str = "") -> None:
        self._found |= {prefix + info.filename: (archive, info) for info in archive.infolist()}

    def __contains__(self, name: str) -> bool:
        return name in self._found

    def open(self, name: str) -> IO[bytes]:
        if name not in self:
            raise BadZipFile(f"it lacks {name}")
        archive, info = self._found[name]
        return archive.open(info)

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def unpack(self, prefix: str, folder: Path) -> Path:
        """Returns the place of the members under `prefix`."""
        for name, (archive, info) in self._found.items():
            if name.startswith(prefix):
                archive.extract(info, folder)
        (folder / prefix).mkdir(parents=True, exist_ok=True)
        return folder / prefix

    def array(self, name: str) -> np.ndarray:
        with self.open(name) as file:
            archive, info = self._found[name]
            np.lib.format.read_magic(file)
            shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
            start = file.tell()
            if dtype.kind not in "biuf" or not dtype.isnative:
                raise ValueError(f"an array holds {dtype}")
            if start + prod(shape) * dtype.itemsize != info.file_size:
                raise ValueError(f"an array does not have the size of its shape {shape}")
            if not (self._map and archive is self._outermost and info.compress_type == ZIP_STORED):
                file.seek(0)
                return np.asarray(np.lib.format.read_array(file))
        first = info.header_offset + _HEADER.size
        first += sum(_HEADER.unpack_from(self._map, info.header_offset))
        content = memoryview(self._map)[first : first + info.file_size]
        if zlib.crc32(content) != info.CRC:
            raise BadZipFile(f"Bad CRC-32 for file {name!r}")
        array = np.frombuffer(content[start:], dtype)
        return np.require(array.reshape(shape, order="F" if by_columns else "C"), None, "A")
