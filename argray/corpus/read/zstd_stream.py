"""Reading zstd, as Reddit's dumps are packed.

`zstandard` decompresses a whole buffer without the GIL, and so beside the thread that parses. The standard
library's reader waits for the GIL several times a buffer, which nearly doubles the time to filter a dump.
"""

import io
from typing import IO, Any

import zstandard

_WINDOW = 1 << 31
"""The dumps are packed with a window of 2 GiB, which a decoder refuses by default."""
_READ = 1 << 20
_END = b"end" * 20


class _MarkedEnd:
    """A file's bytes, and then one more frame."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.ended = file, False

    def read(self, size: int = _READ) -> bytes:
        # Reads grow, since a look at a file's start should not fetch much of it.
        if (data := self.file.read(min(size, max(1 << 16, self.file.tell() // 4)))) or self.ended:
            return data
        self.ended = True
        return zstandard.compress(_END)


class ZstdStream(io.RawIOBase):
    """At a cut, `zstandard` just ends. Only a whole file lets it go on to read a frame that is added."""

    def __init__(self, file: IO[bytes]) -> None:
        self._source = _MarkedEnd(file)
        decoder = zstandard.ZstdDecompressor(max_window_size=_WINDOW)
        self._reader: Any = decoder.stream_reader(self._source, _READ, read_across_frames=True, closefd=False)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._source.ended:
            return 0
        try:
            count = self._reader.readinto1(buffer)
            if not self._source.ended:
                return count
            if bytes(buffer[:count]) + self._reader.read() == _END and self._source.file.tell():
                return 0
        except zstandard.ZstdError:
            if not self._source.ended:
                raise
        raise EOFError
