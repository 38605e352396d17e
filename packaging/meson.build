# SPDX-License-Identifier: MIT

# It has no libraries: a program gets the extension's functions from its OpenCL loader.
variables = {'ethosudir': '${prefix}' / get_option('datadir') / 'gputap/ethosu'}
if with_opencl
  variables += {'opencl_layer': '${prefix}' / get_option('libdir') / 'libgputap_cl.so'}
endif
import('pkgconfig').generate(
  name: 'gputap',
  description: 'The header of the cl_gputap_device_clock extension, and the Ethos-U library',
  variables: variables,
)

doc_dir = get_option('datadir') / 'doc/gputap'
install_data('../README.md', '../CONTRIBUTING.md', install_dir: doc_dir)
install_subdir('../docs', install_dir: doc_dir)

custom_target(
  input: configure_file(
    input: 'gputap.1.scd.in',
    output: 'gputap.1.scd',
    configuration: {'VERSION': meson.project_version()},
  ),
  output: 'gputap.1',
  command: find_program('scdoc'),
  feed: true,
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
install_data(
  'completion.bash',
  rename: 'gputap',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
