# SPDX-License-Identifier: MIT
project(
  'gputap', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
python = find_program('python3')

add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wmissing-prototypes', '-Wshadow', '-Wvla', '-Wwrite-strings',
    '-Wno-missing-field-initializers', '-Wno-unused-parameter',
  ),
  language: 'c',
)

dep_threads = dependency('threads')
dep_zlib = dependency('zlib')
dep_zstd = dependency('libzstd')
dep_elf = dependency('libelf')
dep_expat = dependency('expat')
dep_json = dependency('json-c')
dep_math = cc.find_library('m')
dep_libdrm = dependency('libdrm')
dep_amdgpu = dependency('libdrm_amdgpu', version: '>= 2.4.110')
dep_vulkan = dependency('vulkan')
dep_opencl = dependency('OpenCL')

# The layers sit below the loaders and must not link them.
dep_vulkan_headers = dep_vulkan.partial_dependency(compile_args: true, includes: true)
dep_opencl_headers = dep_opencl.partial_dependency(compile_args: true, includes: true)

prefix = get_option('prefix')
probe_dir = get_option('libexecdir') / 'gputap'

# A loader unloads a layer with its instance, while our threads and exit handlers live on.
injected_link_args = ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions']

subdir('common')
subdir('layer')
subdir('cl_ext')
subdir('json')
subdir('tools')
if get_option('tests')
  subdir('tests')
endif
