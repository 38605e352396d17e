# SPDX-License-Identifier: MIT
format_sources += files(
  'disassembler.c', 'instruction.c', 'operations.c', 'profile.c', 'program.c', 'walk.c',
)
