# SPDX-License-Identifier: MIT
"""Files that earlier releases wrote read as they did then.

A later release may add fields, tables and notes. What was there keeps its value.
"""

import csv
import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from released.readings import READINGS
from support.machine import checked_builds
from support.traces import Trace

HERE = Path(__file__).parent
UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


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


def words_of(text):
    """Each with, if it is a time, its value and that of its last digit."""
    for match in re.finditer(r"(\d+(?:\.(\d+))?) ([num]?s)\b|\S+", text):
        number, decimals, unit = match.groups("")
        yield match[0], unit and (float(number) * UNITS[unit], UNITS[unit] / 10**len(decimals))


def first_missing(old, new):
    """The old words must all be there, in order. A time may have other digits or another unit."""
    rest = words_of(new)
    for word, time in words_of(old):
        # The old time was rounded. The new one may have been cut off instead.
        if not any(abs(time[0] - its[0]) <= time[1] / 2 + its[1] if time and its else word == other
                   for other, its in rest):
            return word
    return None


def content(path):
    if path.suffix == ".json":
        return json.loads(path.read_text())
    if path.suffix == ".csv":
        return list(csv.DictReader(path.read_text().splitlines()))
    return {key: value for key, value in vars(Trace(path)).items() if not key.startswith("_")}


def without_judgements(diff):
    """The noise is an estimate that may improve, and with it the verdicts and the rows' order."""
    rows = [row | {"noise": type(row["noise"]), "verdict": type(row["verdict"])}
            for row in diff["changes"]]
    return diff | {"changes": sorted(rows, key=lambda row: row["name"])}


@checked_builds
@pytest.mark.parametrize("kept", sorted(HERE.glob("*/read/*")),
                         ids=lambda path: f"{path.parts[-3]}-{path.name}")
def test_it_reads_the_same(machine, kept):
    shutil.copytree(kept.parents[1], machine.folder, dirs_exist_ok=True)
    now = machine.folder / kept.name
    output = machine.run(machine.gputap, *READINGS[kept.name].split()).stdout
    now.write_bytes(output.encode() or (machine.folder / "out").read_bytes())

    if kept.suffix == ".txt":
        assert first_missing(kept.read_text(), output) is None
    else:
        old = content(kept)
        if kept.match("a1fdcf1/read/unfinished.json"):
            old["whole"] = False  # Since 9f941a9, a trace with losses is not whole.
        new = content(now)
        if kept.name == "diff.json":
            old, new = without_judgements(old), without_judgements(new)
        assert old and as_far_as(old, new) == old


@pytest.mark.slow
def test_the_comparison_allows_additions_and_nothing_else():
    old = {"work": [{"count": 1}], "caveats": ["old"]}
    added = {"work": [{"count": 1, "caller": ""}], "caveats": ["new", "old"], "findings": []}

    assert as_far_as(old, added) == old
    for change in [{"work": [{"count": 2}]}, {"work": [{}]}, {"work": []},
                   {"work": [{"count": 1}] * 2}, {"caveats": ["new"]}]:
        assert as_far_as(old, added | change) != old

    assert first_missing("blur 1.02 s", "new blur 1020.39 ms") is None
    assert first_missing("blur 1.02 s", "blur 1.04 s") == "1.02 s"
    assert first_missing("blur 1.02 s", "main 1.02 s") == "blur"
