"""Counts how often any process opens a file or a folder."""

import contextlib
import ctypes
import os
import struct

IN_CLOSE_NOWRITE, IN_OPEN = 0x10, 0x20


def count_opens(path, action):
    libc = ctypes.CDLL(None, use_errno=True)
    fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    # Equal events in a row are merged, so the closes between them are asked for too.
    if libc.inotify_add_watch(fd, bytes(path), IN_OPEN | IN_CLOSE_NOWRITE) < 0:
        raise OSError(ctypes.get_errno(), "cannot watch", path)
    events = b""
    with open(fd, "rb", buffering=0):
        action()
        with contextlib.suppress(BlockingIOError):
            events = os.read(fd, 1 << 22)
    count = offset = 0
    while offset < len(events):
        _, mask, _, name_size = struct.unpack_from("iIII", events, offset)
        count += bool(mask & IN_OPEN) and not name_size
        offset += 16 + name_size
    return count
