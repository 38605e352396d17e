# SPDX-License-Identifier: MIT

# The unit tests and everything that the end-to-end tests run. pytest drives both.

fs = import('fs')
dep_cmocka = dependency('cmocka')
dep_libdrm_headers = dep_libdrm.partial_dependency(compile_args: true, includes: true)

spirv = generator(
  find_program('glslangValidator'),
  output: '@PLAINNAME@.h',
  arguments: ['--quiet', '-V', '--vn', '@EXTRA_ARGS@', '-o', '@OUTPUT@', '@INPUT@'],
)
shaders = []
foreach shader : ['count.comp', 'triangle.vert', 'triangle.frag', 'patch.tesc', 'patch.tese', 'patch.geom']
  shaders += spirv.process('apps' / shader, extra_args: shader.underscorify())
endforeach
ray_shaders = []
foreach shader : ['empty.rgen', 'empty.rmiss']
  ray_shaders += spirv.process('apps' / shader, extra_args: [shader.underscorify(), '--target-env', 'vulkan1.2'])
endforeach

dep_vk_app = declare_dependency(
  dependencies: [dep_vulkan, dep_threads],
  link_with: static_library('vk_app', 'apps/vk_app.c', 'apps/vk_target.c', shaders, dependencies: dep_vulkan),
)
dep_cl_app = declare_dependency(
  dependencies: [dep_opencl, dep_threads],
  include_directories: inc_cl_extension,
  link_with: static_library('cl_app', 'apps/cl_app.c', dependencies: dep_opencl),
)

executable(
  'vk_cases',
  'apps/vk_command_cases.c', 'apps/vk_process_cases.c', 'apps/vk_queue_cases.c',
  'apps/vk_name_cases.c', 'apps/vk_ray_cases.c', 'apps/vk_sqtt_cases.c', 'apps/vk_timing_cases.c',
  ray_shaders,
  dependencies: dep_vk_app,
)
executable('vk_load', 'apps/vk_load.c', dependencies: dep_vk_app)
executable('cl_cases', 'apps/cl_cases.c', 'apps/cl_extension_cases.c', dependencies: dep_cl_app)
executable('both_apis', 'apps/both_apis.c', dependencies: [dep_vk_app, dep_cl_app])
executable('life', 'apps/life.c', dependencies: [dep_vk_app, dep_cl_app])
executable('hangs', 'apps/hangs.c', dependencies: [dep_vk_app, dep_cl_app])
count_debug = custom_target(
  input: 'apps/count.comp',
  output: 'count_debug.h',
  command: [find_program('glslangValidator'), '--quiet', '-V', '-g', '--vn', 'count_debug', '-o', '@OUTPUT@', '@INPUT@'],
)
executable('origins', 'apps/origins.c', count_debug, dependencies: [dep_vk_app, dep_cl_app])
dep_vk_window = declare_dependency(sources: 'apps/vk_window.c', dependencies: [dep_vk_app, dependency('xcb')])
executable('windows', 'apps/windows.c', dependencies: dep_vk_window)
executable('slow', 'apps/slow.c', dependencies: [dep_vk_window, dep_cl_app])
executable('history', 'apps/history.c', dependencies: [dep_vk_app, dep_cl_app])
executable('regressions', 'apps/regressions.c', dependencies: [dep_vk_app, dep_cl_app])
executable('cl_reopen', 'apps/cl_reopen.c', dependencies: dep_opencl_headers)
executable('cl_load', 'apps/cl_load.c', dependencies: dep_cl_app)
executable(
  'write_sibling',
  'apps/write_sibling.c',
  dependencies: dep_writer,
  # The dynamic linker ignores $ORIGIN in a setuid copy.
  build_rpath: meson.project_build_root() / 'common',
)
dep_clblast = dependency('clblast', required: false, disabler: true)
executable('clblast_gemm', 'apps/clblast_gemm.c', dependencies: [dep_cl_app, dep_clblast])
executable('steady', 'apps/steady.c', dependencies: [dep_vk_app, dep_cl_app])
executable('replay_bench', 'bench/replay_bench.c', dependencies: dep_command)
executable('sqtt_direct', 'apps/sqtt_direct.c', dependencies: [dep_util, dep_amd])
executable('read_counter', 'apps/read_counter.c', dependencies: [dep_util, dep_clock])

drm_node = files('fakes/drm/node.c', 'fakes/drm/sync.c')
fakes = {
  'amdgpu': files(
    'fakes/amdgpu/chips.c', 'fakes/amdgpu/counters.c', 'fakes/amdgpu/device.c',
    'fakes/amdgpu/jobs.c', 'fakes/amdgpu/kernel.c', 'fakes/amdgpu/processor.c',
    'fakes/amdgpu/stall.c', 'fakes/amdgpu/tokens.c', 'fakes/amdgpu/trace.c',
  ) + drm_node,
  'i915': files('fakes/i915/kernel.c', 'fakes/i915/streamer.c') + drm_node,
  'skew': files('fakes/skew/device.c', 'fakes/skew/layer.c', 'fakes/skew/pipeline.c'),
  'drm_clock': files('fakes/drm_clock.c'),
  'cl_runtime': files('fakes/cl_runtime.c'),
  'faults': files('fakes/faults.c'),
  'nvml': files('fakes/nvml.c'),
}
foreach name, sources : fakes
  shared_library(
    'fake_' + name,
    sources,
    dependencies: [dep_libdrm_headers, dep_vulkan_headers, dep_opencl_headers, dep_threads],
    gnu_symbol_visibility: 'hidden',
    link_args: '-Wl,-z,nodelete',
    # They stand in for hardware, and some are preloaded ahead of any sanitizer's runtime.
    override_options: 'b_sanitize=none',
  )
endforeach
fs.copyfile('fakes/skew/VkLayer_skew.json.in', 'VkLayer_skew.json')

shared_library('keep_loaded', 'support/keep_loaded.c', override_options: 'b_sanitize=none')

# Every C file in unit/ and in fuzz/ is a program.
foreach source : run_command('find', 'unit', '-name', '*.c', check: true).stdout().split()
  name = fs.stem(source)
  test(name, executable(
    'unit_' + name,
    source, name == 'shader' ? [shader_source, shaders] : [],
    include_directories: inc_layer,
    dependencies: [dep_cmocka, dep_clock, dep_command, dep_vulkan_headers],
  ))
endforeach

# Only clang can link these. Other builds describe them too, for the linter's sake.
fuzzers = []
foreach source : run_command('find', 'fuzz', '-name', '*.c', check: true).stdout().split()
  fuzzers += executable(
    'fuzz_' + fs.stem(source),
    source,
    include_directories: inc_layer,
    dependencies: [dep_command, dep_vulkan_headers],
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
alias_target('fuzzers', fuzzers)
