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
  get_option('tests') ? [] : '-DNDEBUG', # a release never aborts the traced program
  cc.get_supported_arguments(
    '-Wmissing-prototypes', '-Wshadow', '-Wvla', '-Wwrite-strings',
    '-Wno-missing-field-initializers', '-Wno-unused-parameter',
    '-Wno-psabi', # notes on the i386 ABI before GCC 11, which nothing that we export depends on
  ),
  language: 'c',
)

# Only pkg-config is asked, so that a 32-bit build cannot find a 64-bit library in another way.
dep_vulkan = dependency('vulkan', method: 'pkg-config', required: get_option('vulkan'))
dep_opencl = dependency('OpenCL', method: 'pkg-config', required: get_option('opencl'))
dep_amdgpu = dependency(
  'libdrm_amdgpu', method: 'pkg-config', version: '>= 2.4.110', required: get_option('amd'),
)

with_vulkan = dep_vulkan.found()
with_opencl = dep_opencl.found()
with_amd = dep_amdgpu.found()
with_layers = with_vulkan or with_opencl
with_command = get_option('command')

assert(with_command or with_layers, 'Nothing to build: no command, no Vulkan and no OpenCL')
assert(
  not get_option('tests') or (with_command and with_vulkan and with_opencl and with_amd),
  'The tests need the command, Vulkan, OpenCL and AMD support',
)

dep_threads = dependency('threads')
dep_math = cc.find_library('m')
dep_libdrm = with_layers or with_amd ? dependency('libdrm') : declare_dependency()
if with_command
  dep_zlib = dependency('zlib')
  dep_dw = dependency('libdw')
  dep_cxx_runtime = cc.find_library('stdc++') # for its demangler
  dep_expat = dependency('expat')
  dep_json = dependency('json-c')
  dep_curses = dependency('ncursesw')
  dep_resolv = cc.find_library('resolv') # the part of glibc that has base64
  dep_zstd = with_amd ? dependency('libzstd') : declare_dependency()
  dep_elf = dependency('libelf')
  dep_msgpack = with_amd ? dependency('msgpack', 'msgpack-c') : declare_dependency()
endif

# The layers sit below the loaders and must not link them.
dep_vulkan_headers = dep_vulkan.partial_dependency(compile_args: true, includes: true)
dep_opencl_headers = dep_opencl.partial_dependency(compile_args: true, includes: true)

prefix = get_option('prefix')
lib_dir = prefix / get_option('libdir')
probe_dir = get_option('libexecdir') / 'gputap'

# Installed files name each other by relative paths, so the tree can be staged or moved anywhere.
relative_to = [find_program('realpath'), '-m', '-s', '--relative-to']

# A loader unloads a layer with its instance, while our threads and exit handlers live on.
injected_link_args = ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions']

# A submit or an enqueue passes through a dozen files. Calls between them are a tenth of its cost.
whole_program_args = (
  get_option('b_sanitize') == 'none' and cc.has_link_argument('-flto=auto') ? ['-flto=auto'] : []
)

# Steam's container looks for what a layer links without expanding $ORIGIN.
layer_rpath = prefix == '/usr' ? '$ORIGIN' : '$ORIGIN:' + lib_dir

subdir('common')
if with_vulkan
  subdir('layer')
  subdir('json')
endif
if with_opencl
  subdir('cl_ext')
endif
if with_command
  subdir('ethosu')
  subdir('formats')
  subdir('tools')
  subdir('packaging')
endif
if get_option('tests')
  subdir('tests')
endif

summary(
  {'Command': with_command, 'Vulkan': with_vulkan, 'OpenCL': with_opencl, 'AMD': with_amd},
  bool_yn: true,
)
