# SPDX-License-Identifier: MIT
import re

from formats import test_ethosu_logs as logs


def seeds(machine):
    own = logs.own_inference(0, 1000) + logs.own_inference(1, 9000, npu=1) + logs.own("D 0 2")

    yield re.sub(r"\*\w{8}", "*########", own).encode()
    yield ("?ethos-u65-256;NPU_IDLE, wd_stalled;0.5 GHz\n" + logs.ZEPHYR).encode()
    yield ("\033[1;32m" + logs.ZEPHYR.replace("\n", "\033(B\r\n")).encode()
    yield from (text.encode() for text in logs.OTHERS.values())
