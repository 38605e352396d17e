# SPDX-License-Identifier: MIT
command_sources += files(
  'csv.c', 'document.c', 'file.c', 'html.c', 'json.c', 'lanes.c', 'markdown.c', 'merge.c',
  'printer.c', 'rows.c', 'sieve.c', 'sort.c', 'text.c', 'timeline.c', 'values.c',
)

subdir('page')
