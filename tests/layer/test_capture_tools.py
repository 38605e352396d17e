# SPDX-License-Identifier: MIT
"""Above a capture tool, which answers vkMapMemory with a copy that the GPU never writes to."""

import re
from pathlib import Path

import pytest
from support.machine import checked_builds
from support.traces import assert_between_submit_and_wait, in_sequence
from support.vulkan_cases import WAITS

LAYERS = Path("/usr/share/vulkan/explicit_layer.d")
CAPTURE = "VK_LAYER_LUNARG_gfxreconstruct"

pytestmark = pytest.mark.skipif(not (LAYERS / "VkLayer_gfxreconstruct.json").exists(),
                                reason="gfxreconstruct is not installed")


@pytest.fixture
def captured(machine):
    """Command buffers that run many times, for which the layer would rather copy its results."""
    def run(skew):
        log = machine.folder / "skew.log"
        trace = machine.record(
            machine.app("vk_cases"), "resubmit", FAKE_SKEW=skew, FAKE_SKEW_LOG=log,
            VK_INSTANCE_LAYERS=f"{CAPTURE}:VK_LAYER_FAKE_skew",
            VK_LAYER_PATH=f"{LAYERS}:{machine.build}/tests",
            GFXRECON_CAPTURE_FILE=machine.folder / "capture.gfxr").trace

        assert any("a capture tool stands below" in note for note in trace.notes)
        trace.copies = "".join(re.findall("^batch (.*)", log.read_text(), re.MULTILINE)).count("c")
        return trace
    return run


def test_a_program_that_presents(desktop):
    trace = desktop.record("vkcube", "--c", 30, VK_INSTANCE_LAYERS=CAPTURE,
                           GFXRECON_CAPTURE_FILE=desktop.folder / "capture.gfxr").trace

    assert len(trace.of("pass")) == 30 and not trace.losses
    assert any("a capture tool stands below" in note for note in trace.notes)


@checked_builds
def test_results_are_copied_into_imported_memory(captured):
    trace = captured("")

    assert trace.copies and len(trace.of("dispatch")) == 43 and not trace.losses
    assert in_sequence(trace.of("dispatch"))
    assert_between_submit_and_wait(trace, trace.slices, WAITS)


@checked_builds
def test_without_imports_they_are_read_on_the_host(captured):
    trace = captured("no-host-import")

    # Only a copy could keep apart the results of a buffer that runs three times in one batch.
    assert trace.losses == {"simultaneous-use": 3} and not trace.copies
    assert trace.stages() == {"command buffer": 43, "dispatch": 40}
    assert in_sequence(trace.of("dispatch"))
    assert_between_submit_and_wait(trace, trace.slices, WAITS)


@checked_builds
def test_without_host_reset_either_the_loss_is_counted(captured):
    trace = captured("no-host-import,no-host-reset")
    assert not trace.copies and not trace.slices and set(trace.losses) == {"no-timestamps"}
