# SPDX-License-Identifier: MIT
"""Traces in which a process's sequence starts again and again."""

from support.built import MS, Built, game, run_json
from support.machine import checked_builds
from support.segments import segment


def report(machine, data):
    (machine.folder / "trace").write_bytes(data)
    return run_json(machine, "report", "trace")


@checked_builds
def test_segments_read_as_one_run(machine):
    trace = game()
    segments = [segment(trace, start, start + 100 * MS) for start in range(0, 700 * MS, 100 * MS)]

    assert report(machine, b"".join(segments)) == report(machine, trace.message.SerializeToString())

    late = report(machine, b"".join(segments[3:]))
    assert late["whole"] and [row["name"] for row in late["processes"]] == ["game"]
    assert late["frames"][0]["count"] == 30 and late["work"][0]["name"] == "lighting"


def test_repeated_names_do_not_count_against_the_limit_of_names(machine):
    """The 300 MiB that these would add up to are more than the reader keeps."""
    trace = Built()
    app = trace.process()
    app.slice("work", 0, MS)
    for number in range(1000):
        app.intern("names", str(number))

    assert report(machine, segment(trace, 0, MS) * 3000)["work"][0]["count"] == 3000
