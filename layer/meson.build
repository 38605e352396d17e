# SPDX-License-Identifier: MIT
layer_sources = files(
  'chain.c', 'clock.c', 'collect.c', 'commands.c', 'device.c', 'driver.c', 'entry.c',
  'execution.c', 'extras.c', 'instance.c', 'naming.c', 'objects.c', 'passes.c', 'pipelines.c',
  'pools.c', 'queries.c', 'query_store.c', 'queue.c', 'readback.c', 'recording.c', 'resources.c',
  'scripts.c', 'shader.c', 'stand_ins.c', 'submit.c', 'timeline.c', 'transfers.c', 'waits.c',
)
if with_amd
  layer_sources += files(
    'sqtt/batch.c', 'sqtt/capture.c', 'sqtt/claim.c', 'sqtt/code.c', 'sqtt/injector.c',
    'sqtt/marks.c', 'sqtt/output.c', 'sqtt/setup.c', 'sqtt/streams.c', 'sqtt/trigger.c',
  )
else
  layer_sources += files('sqtt/absent.c')
endif

inc_layer = include_directories('.')
shader_source = files('shader.c')

registry = get_option('vulkan-registry')
if registry == ''
  registry = dep_vulkan.get_variable('prefix') / 'share/vulkan/registry/vk.xml'
endif

dispatch_tables = custom_target(
  input: ['gen_dispatch.py', registry, layer_sources],
  output: ['dispatch_tables.h', 'dispatch_tables.c'],
  command: [
    python, '@INPUT@', '--header', '@OUTPUT0@', '--source', '@OUTPUT1@',
    with_amd ? [] : '--no-marks',
  ],
)

format_table = custom_target(
  input: ['gen_formats.py', registry],
  output: 'format_table.c',
  command: [python, '-B', '@INPUT@'],
  capture: true,
)

vulkan_layer = shared_library(
  'VkLayer_gputap',
  layer_sources, dispatch_tables, format_table,
  dependencies: [dep_writer, dep_clock, dep_amd, dep_vulkan_headers],
  gnu_symbol_visibility: 'hidden',
  link_args: injected_link_args,
  install: true,
  install_rpath: layer_rpath,
)
