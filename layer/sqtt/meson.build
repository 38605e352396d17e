# SPDX-License-Identifier: MIT
sqtt_sources = files(
  'batch.c', 'capture.c', 'claim.c', 'code.c', 'counters.c', 'injector.c', 'marks.c', 'output.c',
  'setup.c', 'streams.c', 'trigger.c',
)

layer_sources += sqtt_sources
layer_sources += custom_target(
  output: ['prototypes.h', 'routine_marks.c'],
  command: [python, '-B', files('../generate/marks.py'), registry, '@OUTPUT@', sqtt_sources],
  depend_files: generator_inputs,
)
