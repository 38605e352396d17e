#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Prints format_block(), from the vk.xml that is given."""

import sys
import xml.etree.ElementTree as ET

from registry import is_vulkan


def block_of(element: ET.Element) -> str:
    extent = element.get("blockExtent", "1,1,1")
    return f"(struct format_block){{{element.get('blockSize')},{extent}}}"


def main() -> None:
    registry = ET.parse(sys.argv[1]).getroot()
    formats = {f.attrib["name"]: f for f in registry.iterfind("formats/format")}
    absent = {enum.get("name") for extension in registry.iterfind("extensions/extension")
              if not is_vulkan(extension, "supported") or extension.get("platform")
              for enum in extension.iterfind("require/enum")}

    print('/* Generated from vk.xml by layer/generate. */\n#include "core/formats.h"')
    print("struct format_block format_block(VkFormat format, unsigned plane)\n{")
    print("   switch (format) {")
    for name in sorted(formats.keys() - absent):
        *first, last = [formats[plane.attrib["compatible"]]
                        for plane in formats[name].iterfind("plane")] or [formats[name]]
        choices = "".join(f"plane == {n} ? {block_of(plane)} : " for n, plane in enumerate(first))
        print(f"   case {name}: return {choices}{block_of(last)};")
    print("   default: return (struct format_block){0, 1, 1, 1};\n   }\n}")


if __name__ == "__main__":
    main()
