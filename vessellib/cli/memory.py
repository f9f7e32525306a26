"""Allocator settings for the command line. The library never changes a caller's."""

import ctypes
import os
import platform

MEBIBYTE = 2**20
# glibc's environment variable: (its parameter in malloc.h, a value set by hand)
MALLOC_SETTINGS = {
    "MALLOC_TRIM_THRESHOLD_": (-1, 256 * MEBIBYTE),
    "MALLOC_MMAP_THRESHOLD_": (-3, 32 * MEBIBYTE),
}


def keep_freed_memory() -> None:
    """Make glibc reuse freed tensors, in this process and in its children.

    By default it returns them to the operating system at every training step.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    for variable, (parameter, size) in MALLOC_SETTINGS.items():
        if variable not in os.environ:
            os.environ[variable] = str(size)
            ctypes.CDLL(None).mallopt(parameter, size)
