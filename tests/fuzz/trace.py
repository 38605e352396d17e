# SPDX-License-Identifier: MIT
from support.built import Built, game


def seeds(machine):
    odd = Built()
    app = odd.process("a\udcff\n")
    app.instant("gputap.note", text="<b>")
    app.slice("thread trace", 0, 9, "other", pstate="peak", file="a.rgp")
    app.slice("lost", 5, 0, "label", unfinished=1)
    app.slice("blind", 5, 0, "kernel", untimed=1)
    for i in range(12):
        app.slice(f"main#0000000{i // 6}", 100 * i, 50 + i, grid=(2, 3, 4), approximate=1)
    app.frame(1, 0, (1 << 64) - (1 << 40))

    # The target picks what to do by the size.
    for data in odd.message.SerializeToString(), game().message.SerializeToString()[:3000]:
        yield from (data[:len(data) - cut] for cut in range(12))
