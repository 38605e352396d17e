# SPDX-License-Identifier: MIT
command_sources += files(
  'csv.c', 'document.c', 'file.c', 'json.c', 'merge.c', 'progress.c', 'text.c', 'timeline.c',
  'values.c',
)
