# SPDX-License-Identifier: MIT
from support.counter_chunks import EVENTS, FORMS
from support.kernels import BASE, CHIPS, assemble, kernel, one_wave
from support.sqtt_files import BLUR, CONTAINERS, DISPATCH, Stream, b00p, capture, frame, two_engines


def seeds(machine):
    clocks = {"samples": [(10**9, 10**6), (2 * 10**9, 10**8)], "links": [(BLUR, BLUR)],
              "submits": [(2, 1, 10**6 + 50), (4, 2, 10**6 + 30_000)]}

    for gfx in (9, 10, 11, 12):
        yield bytes(frame(gfx)) + bytes((gfx - 9) % 4)
        yield bytes(Stream(gfx).event(DISPATCH, 0).start(1).lose().end(2).barrier().barrier())
        for write in CONTAINERS.values():
            yield write(capture(gfx, [one_wave(gfx)], [(BLUR, "blur", BASE)],
                                objects=[(BLUR, assemble(CHIPS[gfx], kernel(gfx)))]))
            yield write(two_engines(gfx, 10**6 if gfx > 9 else None, **clocks))

    ticks = [10**6 + 100, 10**6 + 200, 10**6 + 30_100]
    for gfx, form in zip((10, 11, 12, 11), FORMS.values()):
        caches = dict.fromkeys(EVENTS[gfx], [(900, 100), (0, 0), (50, 7)])
        yield b00p(two_engines(gfx, 10**6, **clocks)) + form(gfx, ticks, caches)
