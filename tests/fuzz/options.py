# SPDX-License-Identifier: MIT
def seeds(machine):
    yield from (b"frame=1..20", b"submit=3", b"label=a*", b"file=/x", b"32MiB", b"1.5s", b"draw")
