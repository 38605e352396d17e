# SPDX-License-Identifier: MIT
command_sources += files(
  'export.c', 'figures.c', 'flags.c', 'report.c', 'run.c', 'source.c', 'totals.c',
)
