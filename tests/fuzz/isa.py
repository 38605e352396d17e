# SPDX-License-Identifier: MIT
from support.kernels import BASE, CHIPS, TEXT, Traced, assemble, kernel, one_wave


def seeds(machine):
    for gfx in (9, 10, 11, 12):
        marked = Traced(gfx, header=(gfx == 12) << 59).loads(2, BASE).launch(BASE + TEXT)
        marked.runs_kernel().begins().does("smem", "trap", "lds", "return").lands(BASE + TEXT + 8)
        marked.does("wait").lose().loads(2, BASE, unloads=True)

        for code, stream in ((assemble(CHIPS[gfx], kernel(gfx)), marked),
                             (assemble(CHIPS[gfx], kernel(gfx), linked=False), one_wave(gfx))):
            for padding in range(3):
                yield len(code).to_bytes(2, "little") + code + bytes(stream) + bytes(padding)
