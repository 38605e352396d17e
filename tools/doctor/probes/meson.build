# SPDX-License-Identifier: MIT
probe_options = {'include_directories': inc_common, 'install': true, 'install_dir': probe_dir}

if with_vulkan
  probe_shaders = []
  foreach name : ['spin', 'wave']
    probe_shaders += custom_target(
      input: name + '.comp',
      output: name + '.comp.h',
      command: [find_program('glslangValidator'), '--quiet', '-V', '--vn', name + '_comp', '-o', '@OUTPUT@', '@INPUT@'],
    )
  endforeach
  executable(
    'gputap-probe-vulkan',
    'truth.c', 'vulkan.c', 'vulkan_commands.c', 'vulkan_truth.c', probe_shaders,
    dependencies: dep_vulkan,
    kwargs: probe_options,
  )
endif
if with_opencl
  executable('gputap-probe-opencl', 'opencl.c', 'truth.c', dependencies: dep_opencl, kwargs: probe_options)
endif
