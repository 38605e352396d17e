# SPDX-License-Identifier: MIT
"""Runs a case of vk_cases bare and traced, above the validation layer."""

import re

import pytest

WAITS = {"vkWaitForFences", "vkQueueWaitIdle", "vkDeviceWaitIdle"}
DRAWS = ["--detail", "draw"]

# On lavapipe all results are copied on the queue. Above the skewing layer, the host reads some.
both_ways = pytest.mark.parametrize("skew", [None, ""], ids=["lavapipe", "skewed"])


def complaints(result):
    # Debian 12's layer says this of itself, if one thread reads a semaphore that another signals.
    own_race = {"UNASSIGNED-VkSemaphore-state-timeout"}
    return set(re.findall(r"Validation [\w ]+: \[ (\S+) \]", result.stdout)) - own_race


def answers(result):
    return re.findall(r"^(?:counter|vk\w+) \d+$", result.stdout, re.MULTILINE)


@pytest.fixture
def run_vulkan(machine):
    def run(name, skew=None, flags=(), status=0, valid=True, validate=True, losses=None, **env):
        layers = ["VK_LAYER_KHRONOS_validation"] * validate
        layers += ["VK_LAYER_FAKE_skew"] * (skew is not None)
        machine.env |= env | machine.synchronisation_checks | {
            "VK_INSTANCE_LAYERS": ":".join(layers),
            # Debian 12's loader stacks them in the order in which it finds them.
            "VK_LAYER_PATH": f"{machine.validation_folder}:{machine.build}/tests",
            "FAKE_SKEW": skew,
        }
        log = machine.folder / "skew.log"
        log.write_text("")

        # Unbuffered, so that validation's messages survive a program that is killed.
        command = ["stdbuf", "-o0", machine.app("vk_cases"), name]
        bare = machine.run(*command, status=status)
        traced = machine.record(*command, flags=flags, status=status, FAKE_SKEW_LOG=log)

        assert valid in (None, not complaints(bare)), bare.stdout
        assert complaints(traced) <= complaints(bare), traced.stdout
        assert answers(traced) == answers(bare)
        assert traced.trace.losses == (losses or {})

        traced.trace.batches = re.findall("^batch (.*)", log.read_text(), re.MULTILINE)
        return traced.trace
    return run
