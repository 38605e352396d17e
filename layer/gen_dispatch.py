#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Generates the layer's dispatch tables and routine hooks from vk.xml.

A function named hook_Foo in one of the given sources intercepts vkFoo and its
aliases. Every other command that does work on the GPU gets a generated hook.
The same goes for mark_Foo, which adds thread-trace markers below the hooks.
"""

import argparse
import re
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

INFO = "const void *pInfo"

# Commands that matter to the layer but are missing from older registries:
# name, result, parameters after the first, and where in a pass they may stand.
NEWER_COMMANDS = [
    ("vkCmdEndRendering2KHR", "void", [INFO], "inside"),
    ("vkCmdEndRendering2EXT", "void", [INFO], "inside"),
    ("vkCmdDrawIndirect2KHR", "void", [INFO], "inside"),
    ("vkCmdDrawIndexedIndirect2KHR", "void", [INFO], "inside"),
    ("vkCmdDrawIndirectCount2KHR", "void", [INFO], "inside"),
    ("vkCmdDrawIndexedIndirectCount2KHR", "void", [INFO], "inside"),
    ("vkCmdDispatchIndirect2KHR", "void", [INFO], "outside"),
    ("vkCmdExecuteGeneratedCommandsEXT", "void", ["VkBool32 isPreprocessed", INFO], "both"),
    ("vkCmdBindShadersEXT", "void",
     ["uint32_t stageCount", "const VkShaderStageFlagBits *pStages",
      "const VkShaderEXT *pShaders"], "both"),
    ("vkCreateShadersEXT", "VkResult",
     ["uint32_t createInfoCount", "const VkShaderCreateInfoEXT *pCreateInfos",
      "const VkAllocationCallbacks *pAllocator", "VkShaderEXT *pShaders"], ""),
    ("vkDestroyShaderEXT", "void",
     ["VkShaderEXT shader", "const VkAllocationCallbacks *pAllocator"], ""),
    ("vkGetShaderBinaryDataEXT", "VkResult",
     ["VkShaderEXT shader", "size_t *pDataSize", "void *pData"], ""),
    ("vkCreatePipelineBinariesKHR", "VkResult",
     ["const VkPipelineBinaryCreateInfoKHR *pCreateInfo", "const VkAllocationCallbacks *pAllocator",
      "VkPipelineBinaryHandlesInfoKHR *pBinaries"], ""),
    ("vkGetPipelineBinaryDataKHR", "VkResult",
     ["const VkPipelineBinaryDataInfoKHR *pInfo", "VkPipelineBinaryKeyKHR *pKey",
      "size_t *pDataSize", "void *pData"], ""),
]

# Later names of commands that older registries know.
NEWER_ALIASES = {
    "vkGetCalibratedTimestampsKHR": "vkGetCalibratedTimestampsEXT",
    "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR":
        "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT",
}

# The first match names a command's stage. The rest get no slice.
STAGES = [
    (r"Draw|SubpassShading", "GT_STAGE_DRAW"),
    (r"Dispatch|TraceRays", "GT_STAGE_DISPATCH"),
    (r"(Build|Copy|Write)\w*(AccelerationStructure|Micromap)", "GT_STAGE_OTHER"),
    (r"Copy|Blit|Resolve|Fill|Update(Buffer|Memory)|Clear|Decompress", "GT_STAGE_TRANSFER"),
    (r"\w+GeneratedCommands|(De|En)codeVideo|OpticalFlow|Cu(da)?Launch|Convert", "GT_STAGE_OTHER"),
]
BIND_POINTS = [
    (r"Draw", "BIND_GRAPHICS"),
    (r"Dispatch(Indirect\w*|Base)?$", "BIND_COMPUTE"),
    (r"TraceRays", "BIND_RAY_TRACING"),
]
PASS_ENDS = r"EndRender(Pass|ing)"

# Untimed commands that may count towards the next timed one. Any other could take long.
BRIEF = (r"Cmd((Set|Reset)Event|(Begin|End)(Query|ConditionalRendering|TransformFeedback)"
         r"|Write(Timestamp|BufferMarker))")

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

# Older registries call these actions, but they may stand before a resumed pass.
ANNOTATIONS = r"Cmd(InsertDebugUtilsLabel|DebugMarkerInsert|SetCheckpoint)"

# These need only the next layer's entry points, and stay hooked when tracing is off.
PLUMBING = r"(Create|Destroy|Get)(Instance|Device)(ProcAddr)?$"


@dataclass
class Command:
    name: str  # without "vk"
    result: str
    parameters: list[str]
    render_pass: str
    does_work: bool
    aliases: list[str] = field(default_factory=list)

    @property
    def arguments(self) -> list[str]:
        return [re.findall(r"\w+", p.split("[")[0])[-1] for p in self.parameters]

    @property
    def on_device(self) -> bool:
        return self.parameters[0].split()[0] in ("VkDevice", "VkQueue", "VkCommandBuffer")

    @property
    def grid(self) -> list[str]:
        return [a for a in self.arguments if re.fullmatch("groupCount[XYZ]", a)]

    def prototype(self, prefix: str) -> str:
        return (f"VKAPI_ATTR {self.result} VKAPI_CALL "
                f"{prefix}_{self.name}({', '.join(self.parameters)})")

    def number_in(self, table: list[str]) -> int | None:
        return next((number for number, pattern in enumerate(table)
                     if re.fullmatch(f"Cmd({pattern})2?[A-Z]*", self.name)), None)

    def match(self, table: list[tuple[str, str]]) -> str | None:
        return next((v for pattern, v in table if re.match(f"Cmd({pattern})", self.name)), None)


def is_vulkan(element: ET.Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def names_in_core_header(registry: ET.Element) -> set[str]:
    blocks = [f for f in registry.iterfind("feature") if is_vulkan(f)]
    blocks += [e for e in registry.iterfind("extensions/extension")
               if is_vulkan(e, "supported") and not e.get("platform")]
    return {item.get("name", "") for block in blocks for require in block.iterfind("require")
            if is_vulkan(require) for item in require}


def read_commands(registry: ET.Element, available: set[str]) -> dict[str, Command]:
    commands: dict[str, Command] = {}
    for element in filter(is_vulkan, registry.iterfind("commands/command[proto]")):
        name = element.findtext("proto/name", "")
        if name in available:
            commands[name] = Command(
                name[2:], element.findtext("proto/type", ""),
                [" ".join("".join(p.itertext()).split())
                 for p in element.iterfind("param") if is_vulkan(p)],
                element.get("renderpass", ""), element.get("tasks", "state") != "state")

    aliases = {name: old for name, old in NEWER_ALIASES.items() if name not in available}
    aliases |= {element.attrib["name"]: element.attrib["alias"]
                for element in registry.iterfind("commands/command[@alias]")}
    for name, original in aliases.items():
        if original not in commands:
            continue
        # The loader has a function for every name of an instance's command, and aborts in one whose
        # extension the driver lacks. So the layer must say which it means.
        if commands[original].on_device:
            commands[original].aliases.append(name)
        else:
            commands[name] = replace(commands[original], name=name[2:])

    for name, result, parameters, render_pass in NEWER_COMMANDS:
        first = "VkCommandBuffer commandBuffer" if render_pass else "VkDevice device"
        if name not in available:
            commands[name] = Command(name[2:], result, [first, *parameters], render_pass,
                                     bool(render_pass))
    return commands


def read_structures(registry: ET.Element, available: set[str]) -> Iterator[tuple[str, str]]:
    """The type and C name of each structure that can extend a device or a submit."""
    for element in registry.iterfind("types/type[@structextends]"):
        extends = set(element.attrib["structextends"].split(","))
        member = element.find("member[@values]")
        if (member is not None and element.attrib["name"] in available
                and extends & {"VkDeviceCreateInfo", "VkSubmitInfo"}):
            yield member.attrib["values"], element.attrib["name"]


def hook_body(command: Command) -> list[str]:
    call = f"tracked->device->vk.{command.name}({', '.join(command.arguments)});"
    stage = command.match(STAGES)

    if re.match(f"Cmd{PASS_ENDS}", command.name):
        return ["pass_before_end(tracked);", call, "pass_after_end(tracked);"]
    if not stage or command.result != "void":
        gap = "GAP_BRIEF" if re.match(BRIEF, command.name) else "GAP_WORK"
        return [f"command_untimed(tracked, {gap});",
                ("" if command.result == "void" else "return ") + call]

    return [
        f"struct entry *entry = command_begin(tracked, {stage}, "
        f"{command.match(BIND_POINTS) or 'BIND_NONE'}, GT_STATIC_NAME(\"vk{command.name}\"));",
        call,
        *([f"command_set_grid(entry, {', '.join(command.grid)});"] if command.grid else []),
        "command_end(tracked, entry);",
    ]


def mark_body(command: Command) -> list[str]:
    call, event = command.number_in(RGP_CALLS), command.number_in(RGP_EVENTS)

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
        f"tracked->device->unmarked->{command.name}({', '.join(command.arguments)});",
        "marks_after(tracked, &call);",
    ]


@dataclass
class Functions:
    """The commands that have a hook_Foo, or those that have a mark_Foo."""

    prefix: str
    by_hand: set[str]
    generated: dict[str, list[str]]

    def __contains__(self, command: Command) -> bool:
        return command.name in self.by_hand or command.name in self.generated

    def pointer(self, command: Command) -> str:
        return f"(PFN_vkVoidFunction){self.prefix}_{command.name}" if command in self else "NULL"


def find_functions(prefix: str, sources: list[Path], bodies: dict[str, list[str]]) -> Functions:
    by_hand = {name for path in sources
               for name in re.findall(rf"^{prefix}_([A-Z]\w+)\(", path.read_text(), re.MULTILINE)}
    return Functions(prefix, by_hand, {n: body for n, body in bodies.items() if n not in by_hand})


def hook_need(command: Command, by_hand: bool) -> str:
    if re.match(PLUMBING, command.name):
        return "HOOK_ALWAYS"
    ends_pass = re.match(f"Cmd{PASS_ENDS}", command.name)
    if command.render_pass == "inside" and not by_hand and not ends_pass:
        return "HOOK_FOR_DRAWS"
    return "HOOK_WHEN_TRACED"


def header(commands: list[Command], hooks: Functions, marks: Functions) -> Iterator[str]:
    yield '#pragma once\n#include "dispatch.h"'
    for kind in ("instance", "device"):
        yield f"struct {kind}_table {{"
        for c in commands:
            if c.on_device == (kind == "device"):
                # Under every name, because promotion changes which one is the alias.
                members = (f"{c.result} (VKAPI_PTR *{name})({', '.join(c.parameters)});"
                           for name in [c.name, *(alias[2:] for alias in c.aliases)])
                yield f"   union {{ {' '.join(members)} }};"
        yield "};"
    for functions in (hooks, marks):
        yield from (f"{c.prototype(functions.prefix)};" for c in commands if c in functions)


def source(commands: list[Command], hooks: Functions, marks: Functions,
           structures: list[tuple[str, str]]) -> Iterator[str]:
    yield '#include "commands.h"\n#include "sqtt/marks.h"'
    for functions in (hooks, marks):
        for c in (c for c in commands if c.name in functions.generated):
            yield f"{c.prototype(functions.prefix)}\n{{"
            yield "   struct command_buffer *tracked = command_buffer_of(commandBuffer);"
            yield from (f"   {line}" for line in functions.generated[c.name])
            yield "}"

    rows = []
    for c in commands:
        hook = f"{hooks.pointer(c)}, {hook_need(c, c.name in hooks.by_hand)}, {marks.pointer(c)}"
        slot = f"offsetof(struct {'device' if c.on_device else 'instance'}_table, {c.name})"
        for name in [f"vk{c.name}", *c.aliases]:
            flags = f"{c.on_device}, {name in c.aliases}".lower()
            rows.append((name, f'   {{"{name}", {hook}, {slot}, {flags}}},'))
    yield "const struct api_command api_commands[] = {"
    yield from (row for _, row in sorted(rows))
    yield f"}};\nconst size_t api_command_count = {len(rows)};"

    yield "size_t api_structure_size(VkStructureType type)\n{\n   switch (type) {"
    yield from (f"   case {value}: return sizeof({name});" for value, name in structures)
    yield "   default: return 0;\n   }\n}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", type=Path)
    parser.add_argument("hooks", type=Path, nargs="+")
    parser.add_argument("--header", type=Path, required=True)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--no-marks", action="store_true", help="for a build without AMD support")
    args = parser.parse_args()

    registry = ET.parse(args.registry).getroot()
    available = names_in_core_header(registry)
    commands = list(read_commands(registry, available).values())
    hooks = find_functions("hook", args.hooks, {
        c.name: hook_body(c) for c in commands
        if c.does_work and not re.match(ANNOTATIONS, c.name)})
    marks = find_functions("mark", args.hooks, {} if args.no_marks else {
        c.name: mark_body(c) for c in commands
        if c.result == "void" and (c.match(STAGES) or c.number_in(RGP_CALLS) is not None)})
    structures = list(read_structures(registry, available))

    for path, lines in ((args.header, header(commands, hooks, marks)),
                        (args.source, source(commands, hooks, marks, structures))):
        path.write_text("\n".join(["/* Generated by gen_dispatch.py. */", *lines, ""]))


if __name__ == "__main__":
    main()
