#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""hooks.py VK_XML HEADER SOURCE C_FILE...: makes the routine hooks; see hooks/hooks.h."""

import re
import sys
import xml.etree.ElementTree as ET
from collections.abc import Iterator

from registry import (BIND_POINTS, PASS_ENDS, STAGES, Command, by_every_name, definition,
                      read_commands, write, written_by_hand)

# Untimed commands that may count towards the next timed one. Any other could take long.
BRIEF = (r"Cmd(ResetEvent|(Begin|End)(ConditionalRendering|TransformFeedback)"
         r"|Write(Timestamp|BufferMarker))")

# Older registries call these actions, but they may stand before a resumed pass.
ANNOTATIONS = r"Cmd(InsertDebugUtilsLabel|DebugMarkerInsert|SetCheckpoint)"

# These need only the next layer's entry points, and stay hooked when tracing is off.
PLUMBING = r"(Create|Destroy)(Instance|Device)$"


def call_below(command: Command) -> str:
    return f"tracked->device->vk.{command.name}({', '.join(command.arguments)});"


def entry_arguments(command: Command) -> str:
    return (f"tracked, {command.match(STAGES)}, {command.match(BIND_POINTS) or 'BIND_NONE'}, "
            f'GT_STATIC_NAME("vk{command.name}")')


def set_grid(command: Command) -> list[str]:
    return [f"command_set_grid(entry, {', '.join(command.grid)});"] if command.grid else []


def hook_body(command: Command) -> list[str]:
    call = call_below(command)
    stage = command.match(STAGES)

    if re.match(f"Cmd{PASS_ENDS}", command.name):
        return ["pass_before_end(tracked);", call, "pass_after_end(tracked);"]
    if not stage or command.result != "void":
        gap = "GAP_BRIEF" if re.match(BRIEF, command.name) else "GAP_WORK"
        return [f"command_untimed(tracked, {gap});",
                ("" if command.result == "void" else "return ") + call]

    return [f"struct entry *entry = command_begin({entry_arguments(command)});", call,
            *set_grid(command), "command_end(tracked, entry);"]


def chaining_hook(command: Command) -> Iterator[str]:
    """The routine hook is a function apart, so that a chained command saves no registers for it."""
    begin = f"command_chain_begin({entry_arguments(command)});"

    yield "__attribute__((noinline))"
    yield from definition(command, "unchained", hook_body(command))
    yield from definition(command, "hook", [
        f"if (!tracked) return unchained_{command.name}({', '.join(command.arguments)});",
        f"struct entry *entry = {begin}" if command.grid else begin,
        *set_grid(command), call_below(command), "command_chain_end(tracked);",
    ], finder="command_chain_of")


def hook_need(command: Command, by_hand: bool) -> str:
    if re.match(PLUMBING, command.name):
        return "HOOK_ALWAYS"
    ends_pass = re.match(f"Cmd{PASS_ENDS}", command.name)
    if command.render_pass == "inside" and not by_hand and not ends_pass:
        return "HOOK_FOR_DRAWS"
    return "HOOK_WHEN_TRACED"


def source(commands: list[Command], by_hand: set[str]) -> Iterator[str]:
    routine = [c for c in commands
               if c.does_work and c.name not in by_hand and not re.match(ANNOTATIONS, c.name)]
    hooked = by_hand | {c.name for c in routine}

    yield '#include "hooks/hooks.h"\n#include "recording/passes.h"'
    for c in routine:
        is_compute = c.match(BIND_POINTS) == "BIND_COMPUTE"
        yield from chaining_hook(c) if is_compute else definition(c, "hook", hook_body(c))

    yield "const struct hook hooks[] = {"
    for name, c in by_every_name(commands):
        function = f"(PFN_vkVoidFunction)hook_{c.name}" if c.name in hooked else "NULL"
        yield f"   {{{function}, {hook_need(c, c.name in by_hand)}}}, /* {name} */"
    yield "};"


def main() -> None:
    path, header_path, source_path, *c_files = sys.argv[1:]
    commands = read_commands(ET.parse(path).getroot())
    by_hand = written_by_hand("hook", c_files)

    write(header_path, (f"{c.prototype('hook')};" for c in commands if c.name in by_hand))
    write(source_path, source(commands, by_hand))


if __name__ == "__main__":
    main()
