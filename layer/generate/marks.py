#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""marks.py VK_XML HEADER SOURCE C_FILE...: makes the routine mark_Foo; see sqtt/marks.h."""

import re
import sys
import xml.etree.ElementTree as ET
from collections.abc import Iterator

from registry import (BIND_POINTS, PASS_ENDS, STAGES, Command, definition, read_commands, write,
                      written_by_hand)

# RGP's numbers for a call and for its event, by name without a version or a vendor.
RGP_CALLS = [
    "BindPipeline", "BindDescriptorSets", "BindIndexBuffer", "BindVertexBuffers",
    "Draw(Multi|IndirectByteCount)?", "Draw(Multi)?Indexed", "DrawIndirect", "DrawIndexedIndirect",
    "", "", "Dispatch(Base)?|TraceRays.*|(Build|Copy).*AccelerationStructure.*", "DispatchIndirect",
    "CopyBuffer", "CopyImage", "BlitImage", "CopyBufferToImage", "CopyImageToBuffer",
    "UpdateBuffer", "FillBuffer", "ClearColorImage", "ClearDepthStencilImage", "ClearAttachments",
    "ResolveImage", "WaitEvents", "PipelineBarrier", "BeginQuery", "EndQuery", "ResetQueryPool",
    "WriteTimestamp", "CopyQueryPoolResults", "PushConstants", "BeginRender(Pass|ing)",
    "NextSubpass", PASS_ENDS, "Execute(Generated)?Commands", "SetViewport", "SetScissor",
    "SetLineWidth", "SetDepthBias", "SetBlendConstants", "SetDepthBounds", "SetStencilCompareMask",
    "SetStencilWriteMask", "SetStencilReference", "DrawIndirectCount", "DrawIndexedIndirectCount",
    "", "DrawMeshTasks", "DrawMeshTasksIndirectCount", "DrawMeshTasksIndirect",
]
RGP_EVENTS = [
    *RGP_CALLS[4:10], "Dispatch(Base)?", *RGP_CALLS[11:23], "", "", "", "CopyQueryPoolResults",
    "", "", "", "", "DrawIndirectCount", "DrawIndexedIndirectCount", "", "TraceRays",
    "TraceRaysIndirect", "BuildAccelerationStructures", "BuildAccelerationStructuresIndirect",
    "CopyAccelerationStructure", "CopyAccelerationStructureToMemory",
    "CopyMemoryToAccelerationStructure", "", "", "", "", *RGP_CALLS[47:50],
]
RGP_UNKNOWN_EVENT = 0x7FFF
BARRIERS = [("PipelineBarrier", "AMD_BARRIER_PIPELINE"), ("WaitEvents", "AMD_BARRIER_WAIT_EVENTS")]


def number_in(table: list[str], command: Command) -> int | None:
    return next((number for number, pattern in enumerate(table)
                 if re.fullmatch(f"Cmd({pattern})2?[A-Z]*", command.name)), None)


def mark_body(command: Command) -> list[str]:
    call, event = number_in(RGP_CALLS, command), number_in(RGP_EVENTS, command)

    if command.match(STAGES):
        kind, detail = "CALL_WORK", str(RGP_UNKNOWN_EVENT if event is None else event)
    elif reason := command.match(BARRIERS):
        kind, detail = "CALL_BARRIER", reason
    elif re.match(f"Cmd{PASS_ENDS}", command.name):
        kind, detail = "CALL_PASS_END", "0"
    else:
        kind, detail = "CALL_ACTION" if command.does_work else "CALL_STATE", "0"

    has_grid = command.grid and "Dispatch" in command.name
    grid = f"(uint32_t[]){{{', '.join(command.grid)}}}" if has_grid else "NULL"
    return [
        f"static const struct marked_call call = {{{kind}, {'NO_MARKER' if call is None else call},"
        f" {detail}, {command.match(BIND_POINTS) or 'BIND_NONE'}}};",
        f"marks_before(tracked, &call, {grid});",
        f"tracked->device->below->{command.name}({', '.join(command.arguments)});",
        "marks_after(tracked, &call);",
    ]


def source(commands: list[Command], by_hand: set[str]) -> Iterator[str]:
    routine = [c for c in commands if c.result == "void" and c.name not in by_hand
               and (c.match(STAGES) or number_in(RGP_CALLS, c) is not None)]

    yield '#include "sqtt/marks.h"'
    for c in routine:
        yield from definition(c, "mark", mark_body(c))

    yield "void marks_install(struct device_table *table)\n{"
    for name in sorted(by_hand | {c.name for c in routine}):
        yield f"   if (table->{name})\n      table->{name} = mark_{name};"
    yield "}"


def main() -> None:
    path, header_path, source_path, *c_files = sys.argv[1:]
    commands = read_commands(ET.parse(path).getroot())
    by_hand = written_by_hand("mark", c_files)

    write(header_path, ["#pragma once",
                        *(f"{c.prototype('mark')};" for c in commands if c.name in by_hand)])
    write(source_path, source(commands, by_hand))


if __name__ == "__main__":
    main()
