# SPDX-License-Identifier: MIT
command_sources += files(
  'brief.c', 'episodes.c', 'filter.c', 'overview.c', 'read.c', 'recording.c', 'source.c',
  'summary.c', 'tables.c',
)
