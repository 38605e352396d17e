# SPDX-License-Identifier: MIT
inc_cl_extension = include_directories('include')

opencl_layer = shared_library(
  'gputap_cl',
  files(
    'clock.c', 'command.c', 'command_buffer.c', 'device.c', 'enqueue.c', 'events.c',
    'extension.c', 'harvest.c', 'layer.c', 'measure.c', 'programs.c', 'queues.c', 'slices.c',
  ),
  include_directories: inc_cl_extension,
  dependencies: [dep_writer, dep_clock, dep_opencl_headers],
  gnu_symbol_visibility: 'hidden',
  link_args: injected_link_args,
  install: true,
  install_rpath: '$ORIGIN',
)

install_headers('include/CL/cl_gputap.h', subdir: 'CL')
