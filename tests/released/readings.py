# SPDX-License-Identifier: MIT
"""The commands that a release ran on its own files, by the name under which the output is kept."""

TRACES = ["both-apis", "frames", "commands", "unfinished", "killed", "polling", "capture"]

READINGS = {
    **{f"{name}.json": f"report --json {name}.pftrace" for name in TRACES},
    "both-apis.txt": "report both-apis.pftrace",
    "frames.txt": "report frames.pftrace",
    "commands.csv": "report --csv commands.pftrace",
    "diff.json": "diff --json both-apis.pftrace commands.pftrace",

    "thread-trace.json": "report --json capture-submit2.rgp",
    "thread-trace.txt": "report capture-submit2.rgp",
    "thread-trace.pftrace": "export --waves -o out capture.pftrace capture-submit2.rgp",

    "ethos-u.json": "report --json ethos-u.log",
    "ethos-u.txt": "report ethos-u.log",
    "ethos-u.pftrace": "export -o out ethos-u.log",
}
