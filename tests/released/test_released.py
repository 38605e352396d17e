# SPDX-License-Identifier: MIT
"""Files that earlier releases wrote read as they did then.

A later release may add fields, tables and notes. What was there keeps its value.
"""

import csv
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from released.readings import READINGS
from support.machine import checked_builds
from support.traces import Trace

HERE = Path(__file__).parent


def as_far_as(old, new, key=None):
    """`new`, without the fields and the notes that `old` does not have."""
    if key in ("caveats", "notes"):
        return [note for note in new if note in old]
    if isinstance(old, SimpleNamespace):
        return SimpleNamespace(**as_far_as(vars(old), vars(new)))
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key], key) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(as_far_as, old, new), *new[len(old):]]
    return new


def content(path):
    if path.suffix == ".json":
        return json.loads(path.read_text())
    if path.suffix == ".csv":
        return list(csv.DictReader(path.read_text().splitlines()))
    return {key: value for key, value in vars(Trace(path)).items() if not key.startswith("_")}


@checked_builds
@pytest.mark.parametrize("kept", sorted(HERE.glob("*/read/*")),
                         ids=lambda path: f"{path.parts[-3]}-{path.name}")
def test_it_reads_the_same(machine, kept):
    shutil.copytree(kept.parents[1], machine.folder, dirs_exist_ok=True)
    now = machine.folder / kept.name
    output = machine.run(machine.gputap, *READINGS[kept.name].split()).stdout
    now.write_bytes(output.encode() or (machine.folder / "out").read_bytes())

    if kept.suffix == ".txt":
        words = iter(output.split())
        assert [word for word in kept.read_text().split() if word not in words] == []
    else:
        old = content(kept)
        if kept.match("a1fdcf1/read/unfinished.json"):
            old["whole"] = False  # Since 9f941a9, a trace with losses is not whole.
        assert old and as_far_as(old, content(now)) == old


def test_the_comparison_allows_additions_and_nothing_else():
    old = {"work": [{"count": 1}], "caveats": ["old"]}
    added = {"work": [{"count": 1, "caller": ""}], "caveats": ["new", "old"], "findings": []}

    assert as_far_as(old, added) == old
    for change in [{"work": [{"count": 2}]}, {"work": [{}]}, {"work": []},
                   {"work": [{"count": 1}] * 2}, {"caveats": ["new"]}]:
        assert as_far_as(old, added | change) != old
