"""What a fit needs of the process that it runs in, to be quick on a CPU."""

import ctypes
import sys

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # glibc's names, from malloc.h
KEPT_BYTES, LARGEST_KEPT = 2**30, 2**25  # before 2.35, glibc refuses a larger block


def keep_freed_memory() -> None:
    """Each step frees tensors and asks for the same again. Fresh pages from Linux can double a step's time."""
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.mallopt(TRIM_THRESHOLD, KEPT_BYTES)
        libc.mallopt(MMAP_THRESHOLD, LARGEST_KEPT)
