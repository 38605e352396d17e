# SPDX-License-Identifier: MIT
command_sources += files(
  'caveats.c', 'event_tables.c', 'export.c', 'names.c', 'report.c', 'source.c',
)
