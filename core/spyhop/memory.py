"""What long runs of array work need of their process, to be quick."""

import ctypes
import sys
from functools import cache

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # glibc's names, from malloc.h
KEPT_BYTES, LARGEST_KEPT = 2**30, 2**25  # before 2.35, glibc refuses a larger block


@cache
def keep_freed_memory() -> None:
    """Each file or training step frees arrays and asks for the same again. Fresh pages can double its time."""
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.mallopt(TRIM_THRESHOLD, KEPT_BYTES)
        libc.mallopt(MMAP_THRESHOLD, LARGEST_KEPT)
