# SPDX-License-Identifier: MIT
inc_cl_extension = include_directories('include')

opencl_layer = shared_library(
  'gputap_cl',
  files(
    'core/by_name.c', 'core/events.c', 'core/kernels.c', 'core/layer.c',
    'timing/busy_queues.c', 'timing/clock.c', 'timing/device.c', 'timing/harvest.c',
    'timing/measure.c', 'timing/queue.c', 'timing/slices.c', 'timing/stall.c',
    'hooks/command_buffer.c', 'hooks/contexts.c', 'hooks/enqueue.c', 'hooks/enqueue_extensions.c',
    'hooks/enqueue_steps.c', 'hooks/entry.c', 'hooks/events.c', 'hooks/extension.c',
    'hooks/memory.c', 'hooks/programs.c', 'hooks/queues.c',
  ),
  include_directories: inc_cl_extension,
  dependencies: [dep_writer, dep_clock, dep_opencl_headers],
  gnu_symbol_visibility: 'hidden',
  c_args: whole_program_args,
  link_args: [injected_link_args, whole_program_args],
  install: true,
  install_rpath: layer_rpath,
)

if with_command
  install_headers('include/CL/cl_gputap.h', subdir: 'CL')
endif

# ocl-icd passes only the head of OPENCL_LAYERS on to children, so one path must serve both widths.
# It goes through ld.so's $PLATFORM, and these are the names that glibc may put there.
platforms = {'x86': ['i586', 'i686'], 'x86_64': ['haswell', 'x86_64', 'xeon_phi']}
foreach platform : platforms.get(host_machine.cpu_family(), [])
  install_symlink(
    platform,
    install_dir: probe_dir,
    pointing_to: run_command(relative_to, prefix / probe_dir, lib_dir, check: true).stdout().strip(),
  )
endforeach
