# SPDX-License-Identifier: MIT

# The command finds its files relative to itself, so an installed tree can be staged anywhere.
tool_args = ['-DGT_VERSION="@0@"'.format(meson.project_version())]
foreach name, dir : {'LIB': get_option('libdir'), 'DATA': get_option('datadir'), 'PROBES': probe_dir}
  relative = run_command(
    'realpath', '-m', '-s', '--relative-to', prefix / get_option('bindir'), prefix / dir,
    check: true,
  )
  tool_args += '-DGT_BIN_TO_@0@="@1@"'.format(name, relative.stdout().strip())
endforeach

inc_tools = include_directories('.')
busy_source = files('analysis/busy.c')

gputap = executable(
  'gputap',
  files(
    'child.c', 'doctor.c', 'layers.c', 'main.c', 'parts.c', 'record.c', 'report.c',
    'analysis/summary.c', 'output/summary_text.c',
  ),
  busy_source,
  c_args: tool_args,
  dependencies: dep_reader,
  install: true,
)

foreach api, dep : {'vulkan': dep_vulkan, 'opencl': dep_opencl}
  executable(
    'gputap-probe-' + api,
    'probes' / api + '.c',
    include_directories: inc_common,
    dependencies: dep,
    install: true,
    install_dir: probe_dir,
  )
endforeach
