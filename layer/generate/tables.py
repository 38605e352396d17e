#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""tables.py VK_XML HEADER SOURCE: makes the dispatch tables, and the list of all commands."""

import sys
import xml.etree.ElementTree as ET
from collections.abc import Iterator

from registry import Command, by_every_name, names_in_core_header, read_commands, write


def read_structures(registry: ET.Element) -> Iterator[tuple[str, str]]:
    """The type and C name of each structure that can extend a device or a submit."""
    available = names_in_core_header(registry)
    for element in registry.iterfind("types/type[@structextends]"):
        extends = set(element.attrib["structextends"].split(","))
        member = element.find("member[@values]")
        if (member is not None and element.attrib["name"] in available
                and extends & {"VkDeviceCreateInfo", "VkSubmitInfo"}):
            yield member.attrib["values"], element.attrib["name"]


def header(commands: list[Command]) -> Iterator[str]:
    yield '#pragma once\n#include "core/dispatch.h"'
    for kind in ("instance", "device"):
        yield f"struct {kind}_table {{"
        for c in commands:
            if c.on_device == (kind == "device"):
                # Under every name, because promotion changes which one is the alias.
                members = (f"{c.result} (VKAPI_PTR *{name})({', '.join(c.parameters)});"
                           for name in [c.name, *(alias[2:] for alias in c.aliases)])
                yield f"   union {{ {' '.join(members)} }};"
        yield "};"


def source(commands: list[Command], structures: list[tuple[str, str]]) -> Iterator[str]:
    rows = by_every_name(commands)

    yield '#include "core/api_tables.h"\nconst struct api_command api_commands[] = {'
    for name, c in rows:
        slot = f"offsetof(struct {'device' if c.on_device else 'instance'}_table, {c.name})"
        flags = f"{c.on_device}, {name in c.aliases}".lower()
        yield f'   {{"{name}", {slot}, {flags}}},'
    yield f"}};\nconst size_t api_command_count = {len(rows)};"

    yield "size_t api_structure_size(VkStructureType type)\n{\n   switch (type) {"
    yield from (f"   case {value}: return sizeof({name});" for value, name in structures)
    yield "   default: return 0;\n   }\n}"


def main() -> None:
    path, header_path, source_path = sys.argv[1:]
    registry = ET.parse(path).getroot()
    commands = read_commands(registry)

    write(header_path, header(commands))
    write(source_path, source(commands, list(read_structures(registry))))


if __name__ == "__main__":
    main()
