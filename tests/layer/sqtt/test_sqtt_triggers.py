# SPDX-License-Identifier: MIT
"""Which work a thread trace holds."""

import pytest
from support.capturing import capture, capture_script, capture_vkcube, grids
from support.machine import both_radvs, every_build

pytestmark = both_radvs


def submits_named(result):
    return sorted(int(name.removeprefix("gputap-submit")[:-4]) for name in result.captures)


@every_build
@pytest.mark.parametrize("when, queues, submits", [
    ("submit=2..4", "g", [2, 3, 4]),
    ("submit=1..2", "gc", [1, 2]),  # ends on another queue, and stops before the next submit
    ("submit=3..4", "gggcc", [3, 4, 5]),  # its own queue is never used again
    ("submit=4..9", "c", [4, 5]),  # the device is destroyed first
])
def test_ranges_stop_on_the_queue_that_started_them(machine, when, queues, submits):
    result = capture(machine, "navi21", when, queues)

    assert grids(result) == [[n for n in submits for _ in range(n)]]
    assert [s.submission for s in result.captures[f"gputap-submit{when[7]}.rgp"].submits] == submits


@every_build
@pytest.mark.parametrize("script", ["1 ; 2 ; 3 ; 4 ; 5 ;", "1 , 2 , 3 , 4 , 5 ;"])
def test_a_list_gives_a_file_for_each_range(machine, script):
    result = capture_script(machine, "submit=1,2..3,5", script)

    assert grids(result) == [[1], [2, 3], [5]] and submits_named(result) == [1, 2, 5]
    assert [s.extras["file"] for s in result.trace.of("other")] == [
        f"gputap-submit{n}.rgp" for n in (1, 2, 5)]


def test_a_list_of_frames(desktop):
    desktop.use_amd("navi21")
    result = capture_vkcube(desktop, "frame=1,3..4")
    assert {name: len(rgp.submits) for name, rgp in result.captures.items()} == {
        "gputap-frame1.rgp": 2, "gputap-frame3.rgp": 2}


def test_a_start_never_overtakes_a_stop_on_another_queue(machine):
    result = capture_script(machine, "submit=1,2", "1 , c 2 ;", FAKE_AMDGPU_QUIRK="slow")
    assert "submit 2 came before the earlier ones were done" in result.stderr
    assert submits_named(result) == [1]


@pytest.mark.parametrize("script, flags, expected", [
    ("1 ; 2 [shadows 3 ] 4 ; 5 ;", [], [[2, 3, 4]]),
    ("[other 1 ] ; [frame [shade 2 ] ] ; [shade 3 ] ;", [], [[2]]),
    ("[shade 1 ; [inner 2 ] ; 3 ] ; 4 ;", [], [[1, 2, 3]]),
    ("1 ; {shade 2 ; 3 ; } 4 ;", [], [[2, 3]]),
    ("{shade } 1 ; ^shade 2 ; 3 ;", [], [[2]]),
    ("c [shade 1 ] ; 2 ; [shade 3 ] ; [shade 4 ] ;", ["--sqtt-limit", "2"], [[1], [3]]),
])
def test_a_label_brings_the_whole_submits_that_hold_it(machine, script, flags, expected):
    result = capture_script(machine, "label=shad*", script, flags=flags)
    assert grids(result) == expected and len(result.captures) == len(expected)


def test_a_file_brings_the_next_submit_each_time_and_is_removed(machine):
    result = capture_script(machine, "file=go", "1 ; $touch_go 2 ; 3 ; $touch_go 4 ; 5 ;")

    assert grids(result) == [[2], [4]] and submits_named(result) == [2, 4]
    assert not (machine.folder / "go").exists()


def test_a_file_with_something_in_it_fires_once_and_stays(machine):
    (machine.folder / "go").write_text("notes")
    assert grids(capture_script(machine, "file=go", "1 ; 2 ;")) == [[1]]
    assert (machine.folder / "go").read_text() == "notes"


def test_a_file_brings_a_whole_frame_of_a_program_that_presents(desktop):
    desktop.use_amd("navi21")
    desktop.run(desktop.gputap, "record", "-q", "--sqtt", "file=go", "--sqtt-buffer", "1M", "--",
                "bash", "-c",
                "vkcube & until [[ $(grep -sc ^job packets.log) -gt 20 ]]; do :; done;"
                "touch go; until compgen -G '*.parts/*.rgp'; do :; done; kill $!; wait")

    path, = desktop.folder.glob("*.rgp")
    assert path.name.startswith("gputap-frame")


@pytest.mark.parametrize("when, message", [
    ("frame=2", "frame 2 had no work"), ("submit=2,9", "submit 9 had no work"),
    ("label=x", "no label matching 'x'"), ("file=go", "no work followed the appearance of /"),
])
def test_a_trigger_that_never_comes_is_reported(machine, when, message):
    assert capture(machine, "navi21", when).stderr.count(f"no thread trace: {message}") == 1


@every_build
def test_work_on_another_queue_is_listed_where_it_may_be_cut(machine):
    # A workgroup takes a microsecond, so the first dispatch outlasts the capture.
    result = capture_script(machine, "submit=2", "c 900000 , $sleep_0.1 g 2 ;")

    remark = "gputap-submit2.rgp may hold only part of submit 1 on Vulkan 0 compute 1.0"
    assert remark in result.messages and remark in result.trace.notes


def test_work_on_another_queue_is_included_where_it_overlaps(machine):
    result = capture_script(machine, "submit=2..4", "c 1 ; g 2 ; c 3 ; g 4 ; c 5 ;")

    assert [(s.submission, s.queue) for s in result.captures["gputap-submit2.rgp"].submits] == [
        (2, 0), (3, 1), (4, 0)]
    assert result.messages == ["thread trace in gputap-submit2.rgp"]


@pytest.mark.parametrize("chip, spare", [("vega10", 0), ("navi21", 32), ("navi31", 32)])
def test_a_full_buffer_keeps_what_fits_and_the_next_is_larger(machine, chip, spare):
    wait = "$until_ls_*.parts/*.rgp;do_:;done;sleep_0.2"
    result = capture_script(machine, "submit=1,2", f"{'999 ' * 9} ; {wait} {'999 ' * 9} ;", chip,
                            flags=["--sqtt-buffer", "4K"])

    assert "the buffer was full. The next capture gets 8 KiB" in result.stderr
    assert [set(map(len, result.captures[f"gputap-submit{n}.rgp"].streams.values()))
            for n in (1, 2)] == [{4096 - spare}, {8192 - spare}]
