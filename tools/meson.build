# SPDX-License-Identifier: MIT

# The command finds its files relative to itself, so an installed tree can be staged anywhere.
tool_args = ['-DGT_VERSION="@0@"'.format(meson.project_version())]
foreach name, dir : {'LIB': get_option('libdir'), 'DATA': get_option('datadir'), 'PROBES': probe_dir}
  relative = run_command(relative_to, prefix / get_option('bindir'), prefix / dir, check: true)
  tool_args += '-DGT_BIN_TO_@0@="@1@"'.format(name, relative.stdout().strip())
endforeach

command_sources = files(
  'child.c', 'decode.c', 'doctor.c', 'input.c', 'layers.c', 'parts.c', 'record.c', 'report.c',
  'diff.c', 'export.c', 'source.c', 'tool.c',
)
command_sources += files('gaps.c', 'probe.c', 'roster.c', 'strays.c', 'truth_check.c', 'witness.c')
subdir('analysis')
subdir('output')
subdir('trace')
subdir('decode')
subdir('ethosu')
if with_amd
  command_sources += files('guardian.c', 'self_test.c')
  subdir('thread_trace')
else
  command_sources += files('without_amd.c')
endif

command_dependencies = [
  dep_amd, dep_elf, dep_expat, dep_json, dep_math, dep_reader, dep_zlib, dep_zstd,
]
dep_command = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: command_dependencies,
  link_with: static_library(
    'command',
    command_sources, decoder_sources,
    c_args: tool_args,
    dependencies: command_dependencies,
  ),
)

gputap = executable('gputap', 'main.c', c_args: tool_args, dependencies: dep_command, install: true)

probe_options = {'include_directories': inc_common, 'install': true, 'install_dir': probe_dir}

if with_vulkan
  probe_shaders = []
  foreach name : ['spin', 'wave']
    probe_shaders += custom_target(
      input: 'probes' / name + '.comp',
      output: name + '.comp.h',
      command: [find_program('glslangValidator'), '--quiet', '-V', '--vn', name + '_comp', '-o', '@OUTPUT@', '@INPUT@'],
    )
  endforeach
  executable(
    'gputap-probe-vulkan',
    'probes/truth.c', 'probes/vulkan.c', 'probes/vulkan_truth.c', probe_shaders,
    dependencies: dep_vulkan,
    kwargs: probe_options,
  )
endif
if with_opencl
  executable('gputap-probe-opencl', 'probes/opencl.c', 'probes/truth.c', dependencies: dep_opencl, kwargs: probe_options)
endif
