# SPDX-License-Identifier: MIT
"""`report --by` and `--frame`, the label tree, and the lists of single events."""

import random
import re

import pytest
from support.built import MS, US, Built, game, report_on, run_json
from support.machine import checked_builds


def text_of(machine, *arguments, **options):
    return machine.run(machine.gputap, "report", *arguments, **options).stdout


def labelled(rounds):
    """Labels come after what they hold, as the layers write them. One holds the whole run."""
    app = Built().process()
    for start in range(0, rounds * 10 * MS, 10 * MS):
        app.slice("blur", start, MS, grid=(8, 8, 1))
        app.slice("near", start, MS, "label")
        app.slice("shadows", start, MS, "label")
        app.slice("blur", start + MS, 3 * MS, grid=(16, 16, 1))
        app.slice("post", start + MS, 4 * MS, "label")
        app.slice("blur", start + 6 * MS, 2 * MS, grid=(8, 8, 1))
        app.slice("blur", start, 5 * MS, queue="compute", grid=(16, 16, 1))
    app.slice("run", 0, rounds * 10 * MS, "label")
    return app.trace


@checked_builds
@pytest.mark.parametrize("by, totals", [
    ("size", {"grid 16x16x1": 8, "grid 8x8x1": 3}),
    ("queue", {"graphics [app 100]": 6, "compute [app 100]": 5}),
    ("label", {None: 5, "run > post": 3, "run": 2, "run > shadows > near": 1}),
])
def test_by(machine, by, totals):
    rows = report_on(machine, labelled(1500), "--by", by, "--name=blur")["work"]
    assert [(row[by], row["total_ns"] / MS / 1500) for row in rows] == list(totals.items())


@checked_builds
@pytest.mark.parametrize("rounds", [2, 1500])
def test_the_label_tree(machine, rounds):
    rows = report_on(machine, labelled(rounds))["labels"]

    assert [(row["path"], row["depth"], row["count"], row["total_ns"] / MS / rounds,
             row["own_ns"] / MS / rounds) for row in rows] == [
        ("run", 0, 1, 10, 5), ("run > post", 1, rounds, 4, 4), ("run > shadows", 1, rounds, 1, 0),
        ("run > shadows > near", 2, rounds, 1, 1)]
    assert re.search(r"%  run\n.*%    post\n.*%    shadows\n.*%      near\n", text_of(machine, "t"))


@checked_builds
def test_one_frame(machine):
    report = report_on(machine, game(), "--frame", "41")

    assert [(row["depth"], row["name"]) for row in report["frame"]] == [
        (0, "100"), (1, "vkCreateGraphicsPipelines"), (1, "vkQueueSubmit"),
        (1, "vkQueuePresentKHR"), (0, "graphics [game 100]"), (1, "scene"), (2, "shadows"),
        (2, "lighting"), (2, "bloom"), (0, "copy [game 100]"), (1, "upload")]
    assert report["frame_span"][0]["start_ns"] == report["frame"][1]["start_ns"] == 408 * MS


@pytest.mark.parametrize("flags, message", [
    ("--frame 61", "its frames run from 1 to 60"), ("--frame 0", "counted from 1"),
    ("--frame 2..3", "one frame"), ("--frame 2 --by size", "does not go with"),
    ("--by colour", "expected size, "),
])
def test_mistakes(machine, flags, message):
    path = game().save(machine.folder / "t")
    result = machine.run(machine.gputap, "report", *flags.split(), path, status=2)
    assert message in result.stderr and not result.stdout


@checked_builds
def test_top_lengthens_the_lists_of_single_events(machine):
    def lengths(*flags):
        report = report_on(machine, game(), *flags)
        return [len(report[key]) for key in ("worst_frames", "gaps", "slowest")]

    assert (lengths(), lengths("--top=20"), lengths("--top=all")) == (
        [5, 10, 10], [20, 20, 20], [60, 59, 240])

    report = report_on(machine, game(), "--top=all")
    assert {(row["next"], row["queued_ns"]) for row in report["gaps"]} == {("shadows", 900 * US)}
    assert {row["gpu_busy_ns"] for row in report["worst_frames"]} == {9 * MS}
    assert [(row["name"], row["frame"]) for row in report["slowest"][:2]] == [
        ("lighting", 60), ("lighting", 59)]


def test_a_list_that_is_cut_says_so(machine):
    app, noise = Built().process(), random.Random(1)
    lengths = noise.sample(range(1, MS), 3000)
    for i, length in enumerate(lengths):
        app.slice("work", i * MS, length)
    report = report_on(machine, app.trace, "--top=all", "--table=slowest")

    assert [row["duration_ns"] for row in report["slowest"]] == sorted(lengths)[:-1001:-1]
    assert "only the longest 1000" in report["caveats"][0]


@pytest.mark.parametrize("start", [0, 999, 12_345_678, 999_999_999, 61_239_999_999])
def test_a_time_from_the_report_finds_its_frame(machine, start):
    app = Built().process()
    app.call("vkQueueSubmit", 0, 1)
    app.frame(9, start, 50 * MS)
    text = text_of(machine, "--table=worst_frames", app.trace.save(machine.folder / "t"))
    (time,) = re.findall(r"^ +9 +(\S+ \w+)", text, re.MULTILINE)

    for typed in time, time.replace(" ", ""):
        assert run_json(machine, "report", "--from", typed, "t")["frames"]


def test_text_shows_grids_and_the_time_outside_all_work(machine):
    app = Built().process()
    app.slice("buffer", 0, 4 * MS, "command buffer")
    app.slice("named", 0, 3 * MS, grid=(8, 4, 1))
    app.slice("stuck", 4 * MS, 0, unfinished=1)
    report = report_on(machine, app.trace)
    text = text_of(machine, "t")

    assert report["outside_work_ns"] == MS and len(report["work"]) == 2
    assert "named  (grid 8x4x1)" in text and re.search(r"1.00 ms .* 25.0% .*outside all work", text)
    assert re.search("dispatch +stuck +1", text_of(machine, "--table=unfinished", "t"))
    assert "by the book" in text_of(machine, "--table=devices", "t")


@checked_builds
def test_long_names_are_cut_between_characters_and_stay_apart(machine):
    app = Built().process()
    half = "影".encode()[:1].decode(errors="surrogateescape")
    for name in "影" * 400 + "a", "影" * 400 + "b", "語" * 341 + half:
        app.slice(name, 0, MS)
    names = [row["name"] for row in report_on(machine, app.trace)["work"]]

    assert len(names) == 3 and all(re.fullmatch("影+…[0-9a-f]+|語+…", name) for name in names)


@pytest.mark.parametrize("flags", [
    "", "--json", "--csv", "--html -", "--table slices", "--table \u202e"])
def test_direction_overrides_are_escaped(machine, flags):
    app = Built().process()
    app.slice("a\u202eb\u2066", 0, MS)
    path = app.trace.save(machine.folder / "t")
    result = machine.run(machine.gputap, "report", *flags.split(), path, status=None,
                         LC_ALL="C.UTF-8")
    output = result.stdout + result.stderr

    assert not re.search("[\u202e\u2066]", output) and re.search(r"\\xe2\\+x80\\+xae", output)
