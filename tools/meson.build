# SPDX-License-Identifier: MIT

# The command finds its files relative to itself, so an installed tree can be staged anywhere.
tool_args = ['-DGT_VERSION="@0@"'.format(meson.project_version())]
foreach name, dir : {'LIB': get_option('libdir'), 'DATA': get_option('datadir'), 'PROBES': probe_dir}
  relative = run_command(relative_to, prefix / get_option('bindir'), prefix / dir, check: true)
  tool_args += '-DGT_BIN_TO_@0@="@1@"'.format(name, relative.stdout().strip())
endforeach

# A header rather than flags, so that changing an option rebuilds little.
configure_file(
  output: 'build_options.h',
  configuration: {
    'GT_WITH_VULKAN': with_vulkan.to_int(),
    'GT_WITH_OPENCL': with_opencl.to_int(),
    'GT_WITH_AMD': with_amd.to_int(),
    'GT_WITH_LAYERS': with_layers.to_int(),
  },
)

command_sources = files(
  'bench.c', 'comparing.c', 'decode.c', 'diff.c', 'doctor.c', 'export.c', 'layers.c', 'record.c',
  'report.c', 'source.c', 'source_options.c', 'tool.c', 'top.c',
)
subdir('analysis')
subdir('bench')
subdir('doctor')
subdir('export')
subdir('output')
subdir('record')
subdir('top')
subdir('symbols')
subdir('trace')
subdir('decode')
subdir('ethosu')
if with_amd
  subdir('thread_trace')
else
  command_sources += files('without_amd.c')
endif

command_dependencies = [dep_cxx_runtime, dep_dw, dep_curses, dep_formats, dep_json, dep_resolv]
dep_command = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: command_dependencies,
  link_with: static_library(
    'command',
    command_sources,
    c_args: tool_args,
    dependencies: command_dependencies,
  ),
)

gputap = executable('gputap', 'main.c', c_args: tool_args, dependencies: dep_command, install: true)
