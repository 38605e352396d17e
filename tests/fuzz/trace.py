# SPDX-License-Identifier: MIT
import zlib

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

    paced = Built()
    app = paced.process()
    app.instant("gputap.allocations", track="Vulkan device 0 heap 0", count=9, bytes=1 << 30)
    for i in range(10):
        time = i * i << 22
        app.call("vkQueueSubmit", time, 9, submission=i + 1)
        app.slice("work", time, 1 << 21, submission=i + 1)
        app.slice("around", time, 1 << 22, "label")
        app.frame(i + 1, time, 2 * i + 1 << 22, swapchain=1, present_mode="fifo")
        app.counter("Vulkan device 0 heap 0", time, i << 24)
        app.counter("GPU 0 throttled: power", time, i % 2)

    first, *others = odd.message.packet
    packed = zlib.compress(type(odd.message)(packet=others).SerializeToString())
    yield type(odd.message)(packet=[first, {"compressed": packed}]).SerializeToString()

    # The target picks what to do by the size.
    for data in (trace.message.SerializeToString()[:3000] for trace in (odd, game(), paced)):
        yield from (data[:len(data) - cut] for cut in range(30))
