# SPDX-License-Identifier: MIT
inc_common = include_directories('.')

dep_util = declare_dependency(
  include_directories: inc_common,
  dependencies: dep_threads,
  link_with: static_library(
    'util',
    files(
      'util/array.c', 'util/channel.c', 'util/fifo.c', 'util/keep.c', 'util/map.c',
      'util/options.c', 'util/roll.c', 'util/text.c',
    ),
    gnu_symbol_visibility: 'hidden',
  ),
)

dep_amd = declare_dependency()
if with_amd
  dep_amd = declare_dependency(
    dependencies: [dep_amdgpu, dep_libdrm, dep_util],
    link_with: static_library(
      'amd',
      files(
        'amd/cache_events.c', 'amd/chip.c', 'amd/code_object.c', 'amd/cursor.c', 'amd/kernel.c',
        'amd/marker.c', 'amd/pm4.c', 'amd/rescue.c', 'amd/rgp.c', 'amd/spm.c', 'amd/sqtt.c',
      ),
      dependencies: [dep_amdgpu, dep_libdrm],
      gnu_symbol_visibility: 'hidden',
    ),
  )
endif

if with_layers
  dep_clock = declare_dependency(
    link_with: static_library(
      'clock',
      files('clock/map.c', 'clock/reader.c'),
      dependencies: dep_libdrm,
      gnu_symbol_visibility: 'hidden',
    ),
  )

  # One shared library, so that a process which uses both APIs has one trace.
  dep_writer = declare_dependency(
    dependencies: dep_util,
    link_with: shared_library(
      'gputap',
      files(
        'sensors/nvml.c', 'sensors/sensors.c', 'trace/callstack.c', 'trace/collector.c',
        'trace/compressor.c', 'trace/copy.c', 'trace/cpu_time.c', 'trace/file.c', 'trace/flight.c',
        'trace/gpu_events.c', 'trace/helper.c', 'trace/host_events.c', 'trace/ids.c',
        'trace/life.c', 'trace/loss.c', 'trace/memory.c', 'trace/name.c', 'trace/notes.c',
        'trace/origins.c', 'trace/recorder.c', 'trace/records.c', 'trace/sensors.c',
        'trace/sequence.c', 'trace/shader.c', 'trace/shader_files.c', 'trace/sibling.c',
        'trace/snapshot.c', 'trace/sources.c', 'trace/thread.c', 'trace/window.c', 'trace/writer.c',
      ),
      dependencies: dep_util,
      gnu_symbol_visibility: 'hidden',
      c_args: whole_program_args,
      link_args: [injected_link_args, whole_program_args, '-static-libgcc'], # for its unwinder
      soversion: '0',
      install: true,
    ),
  )
endif
