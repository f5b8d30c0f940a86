"""Reads a message file that Dovecot may have compressed. Only the first bytes say so, and with what."""

from __future__ import annotations

import importlib
import os
import sys
from io import BufferedReader
from types import ModuleType

_LZ4 = b"Dovecot-LZ4\x0d\x2a\x9b\xc5"  # Dovecot's own framing, from its iostream-lz4.h
_LZ4_MAX_CHUNK = 1024 * 1024
_MODULES = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bz2",
    b"\xfd7zXZ\0": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
    _LZ4: "cramjam",
}


def read_start(file: BufferedReader, limit: int) -> bytes:
    """At most `limit` bytes from the start of a file, unpacked. One that can't be unpacked is read as it is."""
    start = file.peek(len(_LZ4))
    name = next((name for magic, name in _MODULES.items() if start.startswith(magic)), None)
    if name and file.seekable():
        module = importlib.import_module(name)
        try:
            if start.startswith(_LZ4):
                return _read_lz4(module, file, limit)
            with module.open(file) as unpacked:
                return bytes(unpacked.read(limit))
        except Exception:  # each library has errors of its own for damaged data
            file.seek(0)
    # Asking for the limit would allocate it for every small file. A pipe has no size.
    return file.read(min(os.fstat(file.fileno()).st_size or limit, limit))


def _read_lz4(cramjam: ModuleType, file: BufferedReader, limit: int) -> bytes:
    """Unpack LZ4. After the magic and the size of a whole chunk come blocks, each after its own length."""
    file.seek(len(_LZ4))
    chunk, content = bytearray(min(int.from_bytes(file.read(4)), _LZ4_MAX_CHUNK)), b""
    while len(content) < limit and (length := int.from_bytes(file.read(4))):
        block = file.read(min(length, 2 * _LZ4_MAX_CHUNK))
        content += chunk[: cramjam.lz4.decompress_block_into(block, chunk, output_len=len(chunk))]
    return content[:limit]
