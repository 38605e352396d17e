# SPDX-License-Identifier: MIT
command_sources += files(
  'ended.c', 'follow.c', 'live.c', 'meter.c', 'program.c', 'screen.c', 'tail.c', 'transcript.c',
  'update.c',
)
