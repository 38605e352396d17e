# SPDX-License-Identifier: MIT
hook_sources = files(
  'commands.c', 'device.c', 'entry.c', 'instance.c', 'instruments.c', 'labels.c', 'memory.c',
  'objects.c', 'passes.c', 'pipelines.c', 'pools.c', 'queries.c', 'stand_ins.c', 'submit.c',
  'sync.c', 'transfers.c', 'waits.c',
)

layer_sources += hook_sources
layer_sources += custom_target(
  output: ['prototypes.h', 'routine_hooks.c'],
  command: [python, '-B', files('../generate/hooks.py'), registry, '@OUTPUT@', hook_sources],
  depend_files: generator_inputs,
)
