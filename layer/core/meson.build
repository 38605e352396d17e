# SPDX-License-Identifier: MIT
layer_sources += files(
  'chain.c', 'device.c', 'display.c', 'driver.c', 'executables.c', 'extras.c', 'fault.c',
  'instance.c', 'memory.c', 'naming.c', 'objects.c', 'resources.c', 'shader.c', 'tables.c',
)
shader_source = files('shader.c')

layer_sources += custom_target(
  output: ['api_tables.h', 'api_tables.c'],
  command: [python, '-B', files('../generate/tables.py'), registry, '@OUTPUT@'],
  depend_files: generator_inputs,
)
layer_sources += custom_target(
  output: 'format_table.c',
  command: [python, '-B', files('../generate/formats.py'), registry],
  depend_files: generator_inputs,
  capture: true,
)
