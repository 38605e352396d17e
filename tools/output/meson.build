# SPDX-License-Identifier: MIT
command_sources += files(
  'csv.c', 'document.c', 'file.c', 'html.c', 'json.c', 'merge.c', 'printer.c',
  'sieve.c', 'sort.c', 'text.c', 'timeline.c', 'values.c',
)

# Each becomes the bytes of an array's initialiser.
list_bytes = 'import sys; print(*open(sys.argv[1], "rb").read(), sep=",")'
foreach name : ['page.css', 'page.js']
  command_sources += custom_target(
    input: name,
    output: name + '.inc',
    command: [python, '-c', list_bytes, '@INPUT@'],
    capture: true,
  )
endforeach
