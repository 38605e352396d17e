# SPDX-License-Identifier: MIT
"""Names and fields from genxml, with made-up commands in both of its spellings."""

import re

import pytest
from support.command_streams import END, decode, pack, run_capped
from support.machine import checked_builds


def instruction(name, opcode, body="", attributes=""):
    return f"""<instruction name="{name}" bias="2" {attributes}>
      <field name="DWord Length" start="0" end="7" type="uint" default="0"/>
      <field name="Sub Opcode" start="16" end="28" type="uint" default="{opcode & 0x1FFF}"/>
      <field name="Command Type" start="29" end="31" type="uint" default="{opcode >> 13}"/>
      {body}</instruction>"""


def genxml(body):
    return f'<?xml version="1.0"?><genxml name="TEST" gen="9">{body}</genxml>'


TYPES = """
  <enum name="Colour"><value name="Red" value="1"/><value name="Blue" value="0x2"/></enum>
  <struct name="POINT"><field name="X" start="0" end="15" type="int"/>
    <field name="Y" start="16" end="31" type="s7.8"/></struct>
  <register name="SCRATCH" num="0x2600"/>"""
FIELDS = """
  <field name="Enable" start="8" end="8" type="bool"/>
  <field name="Zero" start="9" end="9" type="mbz"/>
  <field name="Paint" start="32" end="33" type="Colour"/>
  <field name="Mode" start="34" end="35" type="uint"><value name="Fast" value="3"/></field>
  <field name="Base" start="70" end="111" type="address"/>
  <field name="Gain" start="128" end="159" type="float"/>
  <group count="0" start="160" size="32"><field name="Corner" start="0" end="31" type="POINT"/>
  </group>"""
COMMAND = [0x78F00105, 0xE, 0x12345678, 0x9ABC, 0x3FC00000, 0xFE80FFFF, 0x01000002]
EXPECTED = {"Enable": "true", "Paint": "2 (Blue)", "Mode": "3 (Fast)", "Base": "0x9abc12345640",
            "Gain": "1.5", "Corner[0].X": "-1", "Corner[0].Y": "-1.5", "Corner[1].X": "2",
            "Corner[1].Y": "1"}
SAMPLE = genxml(TYPES + instruction("PAINT", 0x78F0, FIELDS))


def in_newer_spelling(text):
    def field(match):
        dword, low = divmod(int(match[1]), 32)
        return f'dword="{dword}" bits="{int(match[2]) - 32 * dword}:{low}"'
    return re.sub(r'start="(\d+)" end="(\d+)"', field, text).replace('start="160"', 'dword="5"')


def run(machine, files, dwords, *flags, gen="9", status=0):
    for name, text in files.items():
        (machine.folder / name).write_text(text)
    return decode(machine, pack(dwords + END), "--gen", gen, "--genxml", ".", *flags, status=status)


@checked_builds
@pytest.mark.parametrize("gen, name, text", [
    ("9", "gen9.xml", SAMPLE), ("12.5", "gen125.xml", SAMPLE),
    ("9", "gen90.xml", in_newer_spelling(SAMPLE)), ("xe2", "xe2.xml", in_newer_spelling(SAMPLE)),
], ids=range(4))
def test_fields(machine, gen, name, text):
    dwords = COMMAND + [0x11000001, 0x2600, 5]
    result = run(machine, {name: text}, dwords, gen=gen)
    assert result.names == ["PAINT", "MI_LOAD_REGISTER_IMM", "MI_BATCH_BUFFER_END"]
    assert result.details[:2] == [
        "| " + ", ".join(f"{key}={value}" for key, value in EXPECTED.items()), "SCRATCH=0x5"]

    commands = run(machine, {}, dwords, "--json", gen=gen).json["submissions"][0]["commands"]
    assert commands[0]["fields"] == EXPECTED


@checked_builds
def test_imports_exclusions_and_shared_opcodes(machine):
    flag = '<field name="Long" start="11" end="11" type="bool" default="1"/>'
    files = {
        "gen7.xml": genxml(instruction("KEPT", 0x78F0) + instruction("DROPPED", 0x78F1)
                           + instruction("MOVED", 0x78F2)),
        "gen8.xml": genxml('<import name="gen7.xml"/>' + instruction("MEDIA", 0x70F0)
                           + instruction("CODEC", 0x70F0, attributes='engine="video"')),
        "gen9.xml": genxml('<import name="gen8.xml"><exclude name="DROPPED"/></import>'
                           + instruction("MOVED", 0x78F3) + instruction("KEPT_LONG", 0x78F0, flag)),
    }
    headers = [0x78F00000, 0x78F00800, 0x78F10000, 0x78F20000, 0x78F30000, 0x70F00000]
    dwords = [dword for header in headers for dword in (header, 0)]
    assert run(machine, files, dwords).names[:-1] == [
        "KEPT", "KEPT_LONG", "UNKNOWN", "UNKNOWN", "MOVED", "MEDIA"]
    assert run(machine, {}, dwords[-2:], "--engine", "video").names[0] == "CODEC"


def test_names_stay_text(machine):
    files = {"gen9.xml": genxml(instruction("A B&#10;&quot;&#x9b;", 0x78F0))}
    name = 'A_B\\x0a"\\xc2\\x9b'
    assert run(machine, files, [0x78F00000, 0]).names[0] == name
    listing = run(machine, {}, [0x78F00000, 0], "--json").json
    assert listing["submissions"][0]["commands"][0]["name"] == name


REFUSALS = {
    "no file for Gen9": None,
    "gen9.xml, line 1: mismatched tag": genxml("<enum>"),
    "this is not genxml": "<html/>",
    "cannot read ./gen8.xml": genxml('<import name="gen8.xml"/>'),
    "in another folder": genxml('<import name="../gen8.xml"/>'),
    "the imports do not end": genxml('<import name="gen9.xml"/>'),
    "nested too deeply": genxml("<struct>" * 50),
    "has no bits": genxml('<struct name="S"><field name="F" start="9" end="2"/></struct>'),
    "no DOCTYPE": '<!DOCTYPE genxml [<!ENTITY a "aaaa">]><genxml/>',
    "larger than 16 MiB": genxml(" " * (17 << 20)),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(machine, message):
    (machine.folder / "batch").write_bytes(pack(END))
    if REFUSALS[message]:
        (machine.folder / "gen9.xml").write_text(REFUSALS[message])
    result = run_capped(machine, 16, "--gen", "9", "--genxml", ".", "batch", status=2)
    assert message in result.messages[0]


def test_a_structure_that_holds_itself_comes_to_an_end(machine):
    itself = '<field name="Again" start="0" end="31" type="KNOT"/>' * 100
    (machine.folder / "gen9.xml").write_text(
        genxml(f'<struct name="KNOT">{itself}</struct>' + instruction("TIE", 0x78F0, itself)))
    (machine.folder / "batch").write_bytes(pack([0x78F00000, 0] + END))
    result = run_capped(machine, 16, "--gen", "9", "--genxml", ".", "batch", status=0)
    assert " TIE" in result.stdout
