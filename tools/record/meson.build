# SPDX-License-Identifier: MIT
command_sources += files('child.c', 'gaps.c', 'parts.c', 'roster.c', 'strays.c', 'witness.c')
if with_amd
  command_sources += files('guardian.c')
endif
