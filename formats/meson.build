# SPDX-License-Identifier: MIT

# Readers and decoders. Only the command links them.
format_sources = ethosu_library + files('input.c', 'progress.c', 'temporary.c')
subdir('ethosu')
subdir('intel')
subdir('stream')
subdir('trace')
if with_amd
  subdir('isa')
  subdir('pm4')
  subdir('rgp')
endif

format_dependencies = [
  dep_amd, dep_elf, dep_expat, dep_math, dep_msgpack, dep_util, dep_zlib, dep_zstd,
]
inc_root = include_directories('..')

dep_formats = declare_dependency(
  include_directories: inc_root,
  dependencies: format_dependencies,
  link_with: static_library(
    'formats',
    format_sources,
    include_directories: inc_root,
    dependencies: format_dependencies,
  ),
)
