# SPDX-License-Identifier: MIT
inc_layer = include_directories('.')

registry = get_option('vulkan-registry')
if registry == ''
  registry = dep_vulkan.get_variable('prefix') / 'share/vulkan/registry/vk.xml'
endif

generator_inputs = files('generate/registry.py', registry)

layer_sources = []
subdir('core')
subdir('recording')
subdir('timing')
if with_amd
  subdir('sqtt')
endif
subdir('hooks')

vulkan_layer = shared_library(
  'VkLayer_gputap',
  layer_sources,
  c_args: ['-DGT_WITH_AMD=@0@'.format(with_amd.to_int()), whole_program_args],
  dependencies: [dep_writer, dep_clock, dep_amd, dep_vulkan_headers],
  gnu_symbol_visibility: 'hidden',
  link_args: [injected_link_args, whole_program_args],
  install: true,
  install_rpath: layer_rpath,
)
