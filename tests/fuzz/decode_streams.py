# SPDX-License-Identifier: MIT
from formats import test_decode, test_decode_pm4
from support.command_streams import (END, HASWELL, NOOP, TIGER_LAKE, LegacyAub, MemtraceAub, call,
                                     dispatch, goto, hex_text, pack)


def seeds(machine):
    """The target takes text that starts with a "c" for PM4."""
    for walks in test_decode.WALKS, test_decode_pm4.WALKS:
        for buffers, *_ in walks.values():
            yield ("c\n" * (walks is test_decode_pm4.WALKS) + hex_text(buffers)).encode()
            yield pack(sum(buffers.values(), []))
    for form in test_decode_pm4.FORMS.values():
        yield form if isinstance(form, bytes) else ("c\n" + form).encode()
    yield (b"c\n---- IB begin\nc0023f00\n00001000\n00000000\n00000001\n---- nested begin\n"
           b"ffff1000\n---- nested end\nc0023f00\n00002000\n00000000\n00100001\nffff1000\n")

    for aub in LegacyAub(), LegacyAub(HASWELL), MemtraceAub(), MemtraceAub(TIGER_LAKE, local=True):
        aub.write(0x1FF0, dispatch(1) + call(0x3000) + END)
        if isinstance(aub, MemtraceAub):
            aub.scatter({0x3000: END})
            aub.submit(goto(0x1FF0) + NOOP, by_queue=True)
        aub.submit(goto(0x1FF0) + NOOP)
        yield bytes(aub.data)
