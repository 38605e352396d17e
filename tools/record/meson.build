# SPDX-License-Identifier: MIT
command_sources += files(
  'child.c', 'descendants.c', 'gaps.c', 'join.c', 'parts.c', 'roster.c', 'salvage.c',
  'snapshots.c', 'strays.c', 'witness.c',
)
if with_amd
  command_sources += files('guardian.c')
endif
