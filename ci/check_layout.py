#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Checks the layout of the product, from the #includes and the symbols of a finished build.

It fails on a use against the direction of the folders, on files that call each other in a
circle, on a tag that two types share, and on a file in common/ that no layer reaches.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

# A folder may use those in its row, and whatever they may use.
MAY_USE: dict[str, list[str]] = {
    "layer/hooks": ["layer/sqtt", "layer/timing"],
    "layer/sqtt": ["layer/timing"],
    "layer/timing": ["layer/recording"],
    "layer/recording": ["layer/core"],
    "layer/core": ["common"],
    "cl_ext/hooks": ["cl_ext/timing"],
    "cl_ext/timing": ["cl_ext/core"],
    "cl_ext/core": ["cl_ext/include", "common"],
    "cl_ext/include": [],
    "tools": ["formats"],
    "formats": ["common", "ethosu"],
    "common": [],
    "ethosu": [],
}
LAYERS = ["layer", "cl_ext"]
PRODUCT = sorted({folder.split("/")[0] for folder in MAY_USE})

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""",
                               re.DOTALL)
TAG = re.compile(r"\b(?:struct|union|enum)\s+(?:__attribute__\s*\(\(.*?\)\)\s*)?(\w+)\s*\{")

# A program gets these from its loader, even where a layer exports the same name.
API_FUNCTION = re.compile(r"(vk|cl)[A-Z]")

# For each file, the files that it uses, and by which symbols.
Graph = dict[str, dict[str, set[str]]]


@dataclass
class Unit:
    """One compilation."""

    source: Path
    output: Path
    include_folders: list[Path]


@dataclass
class Fault:
    files: list[str]
    text: str


def is_in(name: str, folders: Iterable[str]) -> bool:
    return any(Path(name).is_relative_to(folder) for folder in folders)


class Tree:
    """Names a file by its path in the sources or, if it is generated, in the build."""

    def __init__(self, root: Path, build: Path) -> None:
        self.root, self.build = root.resolve(), build.resolve()
        self.files = {self.name(path): path for folder in PRODUCT
                      for path in sorted((self.root / folder).rglob("*.[ch]"))}
        self.units = [unit for unit in self.read_units()
                      if is_in(self.name(unit.output), PRODUCT)]

    def name(self, path: Path) -> str:
        return os.path.relpath(path, self.build if path.is_relative_to(self.build) else self.root)

    def read_units(self) -> Iterator[Unit]:
        for entry in json.loads((self.build / "compile_commands.json").read_text()):
            base = Path(entry["directory"])
            folders = [(base / word[2:]).resolve() for word in shlex.split(entry["command"])
                       if word.startswith("-I")]
            yield Unit((base / entry["file"]).resolve(), (base / entry["output"]).resolve(),
                       folders)


def read_includes(tree: Tree) -> Graph:
    """Also adds the generated files that it meets to the tree."""
    graph: Graph = defaultdict(dict)
    seen = set()
    waiting = [(unit.source, tuple(unit.include_folders)) for unit in tree.units]
    while waiting:
        path, folders = item = waiting.pop()
        if item in seen or not is_in(tree.name(path), PRODUCT):
            continue
        seen.add(item)
        tree.files[tree.name(path)] = path
        for header in INCLUDE.findall(path.read_text()):
            places = (folder / header for folder in (path.parent, *folders))
            found = next((place.resolve() for place in places if place.is_file()), None)
            if found and not tree.name(found).startswith(".."):
                graph[tree.name(path)][tree.name(found)] = {"#include"}
                waiting.append((found, folders))
    return graph


def read_calls(tree: Tree) -> Graph:
    """A reference to another file's data counts as a call."""
    units = {str(unit.output): unit for unit in tree.units}
    listing = subprocess.run(["nm", "--extern-only", "--portability", "--print-file-name", *units],
                             stdout=subprocess.PIPE, text=True, check=True).stdout
    definers = defaultdict(list)
    uses = []
    for line in listing.splitlines():
        output, rest = line.rsplit(": ", 1)
        symbol, kind = rest.split()[:2]
        if kind not in "Uwv":
            definers[symbol].append(units[output])
        elif not API_FUNCTION.match(symbol):
            uses.append((units[output], symbol))

    graph: Graph = defaultdict(dict)
    for user, symbol in uses:
        if definers[symbol]:
            # Separate programs may each define a name. The linker saw the nearest.
            definer = max(definers[symbol], key=lambda unit: (
                len(os.path.commonpath([unit.output, user.output])),
                may_use(tree.name(user.source), tree.name(unit.source))))
            graph[tree.name(user.source)].setdefault(tree.name(definer.source), set()).add(symbol)
    return graph


def reach(starts: Iterable[str], *graphs: Mapping[str, Iterable[str]]) -> set[str]:
    reached: set[str] = set()
    waiting = list(starts)
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached.add(name)
            waiting += [used for graph in graphs for used in graph.get(name, ())]
    return reached


def row_of(name: str) -> str | None:
    return next((folder for folder in MAY_USE if is_in(name, [folder])), None)


def may_use(user: str, used: str) -> bool:
    row = row_of(user)
    return row is not None and row_of(used) in reach([row], MAY_USE)


def describe_edge(graph: Graph, user: str, used: str) -> str:
    return f"{user} -> {used}: {' '.join(sorted(graph[user][used]))}"


def find_wrong_directions(tree: Tree, *graphs: Graph) -> Iterator[Fault]:
    strays = {name for name in tree.files if not row_of(name)}
    for name in sorted(strays):
        yield Fault([name], f"in no folder of the layout: {name}")
    for graph in graphs:
        for user in sorted(graph.keys() - strays):
            for used in sorted(graph[user].keys() - strays):
                if not may_use(user, used):
                    yield Fault([user], f"wrong direction: {describe_edge(graph, user, used)}")


def find_circles(calls: Graph) -> Iterator[Fault]:
    reached = {name: reach([name], calls) for name in calls}
    circles = {tuple(sorted(other for other in reached[name] if name in reached.get(other, ())))
               for name in calls}
    for circle in sorted(circle for circle in circles if len(circle) > 1):
        edges = [describe_edge(calls, user, used)
                 for user in circle for used in circle if used in calls[user]]
        yield Fault(list(circle), "\n   ".join([f"circle of {len(circle)} files:", *edges]))


def find_shared_tags(tree: Tree) -> Iterator[Fault]:
    homes = defaultdict(list)
    for name, path in sorted(tree.files.items()):
        for tag in TAG.findall(COMMENT_OR_STRING.sub(" ", path.read_text())):
            homes[tag].append(name)
    for tag, names in sorted(homes.items()):
        if len(names) > 1:
            yield Fault(names, f"several types are named {tag}: {' '.join(names)}")


def find_unreached(tree: Tree, *graphs: Graph) -> Iterator[Fault]:
    reached = reach((name for name in tree.files if is_in(name, LAYERS)), *graphs)
    for name in sorted(tree.files.keys() - reached):
        if is_in(name, ["common"]):
            yield Fault([name], f"no layer reaches {name}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", metavar="FOLDER", help="only the faults in these")
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parent.parent)
    parser.add_argument("--build", type=Path, default="build", help="relative to the root")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        if not (arguments.root / folder).is_dir():
            parser.error(f"no folder {folder} in {arguments.root}")

    tree = Tree(arguments.root, arguments.root / arguments.build)
    includes, calls = read_includes(tree), read_calls(tree)
    faults = [*find_wrong_directions(tree, includes, calls), *find_circles(calls),
              *find_shared_tags(tree), *find_unreached(tree, includes, calls)]
    shown = [fault.text for fault in faults
             if any(is_in(name, arguments.folders or PRODUCT) for name in fault.files)]
    for text in shown:
        print(text)
    return 1 if shown else 0


if __name__ == "__main__":
    sys.exit(main())
