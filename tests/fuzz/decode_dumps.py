# SPDX-License-Identifier: MIT
import re

from support.command_streams import END, PIPE_CONTROL, call, coredump, dispatch, error_state, store


def seeds(machine):
    buffers = {0x10000: store(0x10014, 0x20000) + call(0) + PIPE_CONTROL + END,
               0x20000: dispatch(1) + END}

    for acthd in 0x20000, 0x10034, 0xC:
        for style in "zlib", "plain", "guc", "hex":
            text = error_state(buffers, acthd, PIPE_CONTROL[0], style)
            yield re.sub(r"z{40,}|(?m:^00000[1-9a-f].. :.*\n)", "", text).encode()
        text = coredump(buffers, acthd, PIPE_CONTROL[0], batches=[0x10000] * (1 + acthd % 3))
        text = re.sub(r"(s8W-!)+", "z", text)
        yield text.encode()
        yield re.sub(r"(?m)^", ">> <3>[ 1.5] xe 0000:00:02.0: [drm] *ERROR* GT0: ", text).encode()
