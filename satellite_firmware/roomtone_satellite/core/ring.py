"""A queue of audio in one buffer that is allocated once."""


class Ring:
    def __init__(self, capacity: int) -> None:
        self.buffer = memoryview(bytearray(capacity))
        self.start = 0
        self.capacity = capacity
        self.size = 0

    def write(self, audio: "bytes | memoryview") -> None:
        """Append up to `capacity` bytes. When the ring is full, the oldest make way."""
        source, count = memoryview(audio), len(audio)
        self.keep_last(self.capacity - count)
        end = (self.start + self.size) % self.capacity
        before_wrap = min(count, self.capacity - end)
        self.buffer[end : end + before_wrap] = source[:before_wrap]
        self.buffer[: count - before_wrap] = source[before_wrap:]
        self.size += count

    def copy_into(self, target: memoryview, skip: int = 0) -> int:
        """Copy whole samples, from `skip` bytes after the oldest, and return how many bytes."""
        count = min(len(target), self.size - skip) & ~1
        start = (self.start + skip) % self.capacity
        before_wrap = min(count, self.capacity - start)
        target[:before_wrap] = self.buffer[start : start + before_wrap]
        target[before_wrap:count] = self.buffer[: count - before_wrap]
        return count

    def keep_last(self, count: int) -> None:
        if count < self.size:
            self.start = (self.start + self.size - count) % self.capacity
            self.size = count

    def rewound(self) -> memoryview:
        """Empty the ring, and return its buffer to be filled from the start."""
        self.start = self.size = 0
        return self.buffer

    def wipe(self) -> None:
        silence(self.buffer)
        self.size = 0


_ZEROS = memoryview(bytes(1024))


def silence(target: memoryview) -> None:
    for start in range(0, len(target), len(_ZEROS)):
        count = min(len(_ZEROS), len(target) - start)
        target[start : start + count] = _ZEROS[:count]
