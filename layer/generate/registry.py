# SPDX-License-Identifier: MIT
"""Reads Vulkan's commands from vk.xml, for the generators in this folder."""

import re
import xml.etree.ElementTree as ET
from collections.abc import Iterable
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


def read_commands(registry: ET.Element) -> list[Command]:
    available = names_in_core_header(registry)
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
    return list(commands.values())


def by_every_name(commands: list[Command]) -> list[tuple[str, Command]]:
    """The rows of api_commands."""
    return sorted(((name, c) for c in commands for name in [f"vk{c.name}", *c.aliases]),
                  key=lambda row: row[0])


def written_by_hand(prefix: str, sources: list[str]) -> set[str]:
    """Foo, for each function prefix_Foo that the C files define."""
    return {name for path in sources for name in
            re.findall(rf"^{prefix}_([A-Z]\w+)\(", Path(path).read_text(), re.MULTILINE)}


def definition(command: Command, prefix: str, body: list[str],
               finder: str = "command_buffer_of") -> list[str]:
    return [f"static {command.prototype(prefix)}", "{",
            f"   struct command_buffer *tracked = {finder}(commandBuffer);",
            *(f"   {line}" for line in body), "}"]


def write(path: str, lines: Iterable[str]) -> None:
    Path(path).write_text("\n".join(["/* Generated from vk.xml by layer/generate. */", *lines, ""]))
