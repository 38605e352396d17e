# SPDX-License-Identifier: MIT
from formats.test_decode_genxml import SAMPLE, genxml, in_newer_spelling, instruction


def seeds(machine):
    (machine.folder / "gen8.xml").write_text(SAMPLE)
    importer = genxml('<import name="gen8.xml"><exclude name="POINT"/></import>'
                      + instruction("CODEC", 0x70F0, attributes='engine="video"'))
    yield from (text.encode() for text in (SAMPLE, in_newer_spelling(SAMPLE), importer))
