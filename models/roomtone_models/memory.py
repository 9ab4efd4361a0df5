"""Giving memory back after a peak."""

import ctypes


def release_freed_memory() -> None:
    """glibc keeps what a model needed once, some 100 MiB, unless it is asked. Others do not."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
