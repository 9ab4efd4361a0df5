"""A queue of audio in one buffer that is allocated once."""


class Ring:
    def __init__(self, capacity: int) -> None:
        self._bytes = memoryview(bytearray(capacity))
        self._start = 0
        self.capacity = capacity
        self.size = 0

    def write(self, audio: "bytes | memoryview") -> None:
        """Append up to `capacity` bytes. When the ring is full, the oldest make way."""
        source, count = memoryview(audio), len(audio)
        self.keep_last(self.capacity - count)
        end = (self._start + self.size) % self.capacity
        before_wrap = min(count, self.capacity - end)
        self._bytes[end : end + before_wrap] = source[:before_wrap]
        self._bytes[: count - before_wrap] = source[before_wrap:]
        self.size += count

    def copy_into(self, target: memoryview, skip: int = 0) -> int:
        """Copy whole samples, from `skip` bytes after the oldest, and return how many bytes."""
        count = min(len(target), self.size - skip) & ~1
        start = (self._start + skip) % self.capacity
        before_wrap = min(count, self.capacity - start)
        target[:before_wrap] = self._bytes[start : start + before_wrap]
        target[before_wrap:count] = self._bytes[: count - before_wrap]
        return count

    def keep_last(self, count: int) -> None:
        if count < self.size:
            self._start = (self._start + self.size - count) % self.capacity
            self.size = count

    def wipe(self) -> None:
        silence(self._bytes)
        self.size = 0


_ZEROS = memoryview(bytes(1024))


def silence(target: memoryview) -> None:
    for start in range(0, len(target), len(_ZEROS)):
        count = min(len(_ZEROS), len(target) - start)
        target[start : start + count] = _ZEROS[:count]
