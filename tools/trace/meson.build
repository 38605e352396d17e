# SPDX-License-Identifier: MIT
command_sources += files(
  'brief.c', 'episodes.c', 'filter.c', 'measure.c', 'overview.c', 'recording.c', 'shaders.c',
  'source.c', 'stalls.c', 'summary.c', 'tables.c', 'tracks.c', 'unfinished.c',
)
