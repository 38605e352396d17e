# SPDX-License-Identifier: MIT
command_sources += files(
  'caches.c', 'caveats.c', 'code.c', 'event_tables.c', 'export.c', 'line_tables.c', 'lines.c',
  'listing.c', 'names.c', 'report.c', 'source.c',
)
