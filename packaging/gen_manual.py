#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Generates the man page and the bash completion from what the command's --help prints.

A help text is usage lines and then paragraphs. An indented line that starts with a dash is an
option, and its description follows after two spaces, or on the lines below.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

OPTION = re.compile(r" +(?:(-\w), )?(--[\w-]+)(?: ([^\s,]+))?(?:, ([A-Z_]+))?(?: +(.*))?")

# A description that ends with its choices: "what is timed: submit, pass (default) or draw".
CHOICES = re.compile(r": ((?:[\w-]+, )*[\w-]+ or [\w-]+)$")

# Placeholders for which the shell's own completion of file names is the right one.
FILES = ("FILE", "OUT", "PATH", "DIR")


@dataclass
class Option:
    letter: str
    flag: str
    placeholder: str
    variable: str
    description: str

    @property
    def names(self) -> list[str]:
        return [name for name in (self.letter, self.flag) if name]

    @property
    def choices(self) -> list[str]:
        if "|" in self.placeholder:
            return self.placeholder.split("|")
        if listed := CHOICES.search(self.description.replace(" (default)", "")):
            return re.split(", | or ", listed[1])
        return re.findall(r"\b[a-z]+=(?=[A-Z])", self.description)


@dataclass
class Subcommand:
    name: str
    summary: str
    usages: list[str]
    body: list[str | Option]  # lines of text, among the options

    @property
    def options(self) -> list[Option]:
        return [item for item in self.body if isinstance(item, Option)]


def ask(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def read_subcommand(program: str, name: str, summary: str) -> Subcommand:
    usage, _, text = ask(program, name, "--help").partition("\n\n")
    body: list[str | Option] = []

    for line in text.splitlines():
        if option := OPTION.fullmatch(line):
            body.append(Option(*option.groups("")))
        elif line.startswith(" ") and body and isinstance(body[-1], Option):
            body[-1].description = f"{body[-1].description} {line.strip()}".strip()
        else:
            body.append(line)
    return Subcommand(name, summary, re.findall(r"gputap .*", usage), body)


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def roff_usages(command: Subcommand) -> Iterator[str]:
    for usage in command.usages:
        yield f'.SY "gputap {command.name}"'
        yield roff(usage.removeprefix(f"gputap {command.name}").strip())
        yield ".YS"


def roff_section(command: Subcommand) -> Iterator[str]:
    yield f".SS {command.name}"
    for item in command.body:
        if isinstance(item, str):
            yield roff(item) if item else ".PP"
            continue

        yield ".TP"
        yield (", ".join(f"\\fB{roff(name)}\\fR" for name in item.names)
               + (f" \\fI{roff(item.placeholder)}\\fR" if item.placeholder else "")
               + (f", \\fB{item.variable}\\fR" if item.variable else ""))
        yield roff(item.description)


def man_fields(commands: list[Subcommand]) -> dict[str, list[str]]:
    sections = "\n".join(line for c in commands for line in roff_section(c))
    return {
        "SYNOPSIS": [line for c in commands for line in roff_usages(c)],
        "SUMMARIES": [f".TP\n.B {c.name}\n{roff(c.summary)}" for c in commands],
        "SECTIONS": [sections.replace(".PP\n.TP", ".TP")],
    }


def completion_fields(commands: list[Subcommand]) -> dict[str, list[str]]:
    def values(option: Option) -> str:
        return "FILE" if option.placeholder in FILES else " ".join(option.choices)

    return {
        "FLAGS": [f"      [{c.name}]='{' '.join([*(o.flag for o in c.options), '--help'])}'"
                  for c in commands],
        "VALUES": [f"      ['{c.name} {name}']='{values(o)}'"
                   for c in commands for o in c.options if o.placeholder for name in o.names],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    for name in ("man_template", "completion_template", "man", "completion"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()

    program = str(args.program.resolve())
    commands = [read_subcommand(program, name, summary) for name, summary
                in re.findall(r"^  (\w+) +(.*)", ask(program, "--help"), re.MULTILINE)]
    fields = man_fields(commands) | completion_fields(commands)
    fields["VERSION"] = ask(program, "--version").splitlines()[:1]

    for template, path in ((args.man_template, args.man),
                           (args.completion_template, args.completion)):
        path.write_text(re.sub(r"@([A-Z]+)@", lambda m: "\n".join(fields[m[1]]),
                               template.read_text()))


if __name__ == "__main__":
    main()
