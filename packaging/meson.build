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
install_data('../README.md', install_dir: doc_dir)
install_subdir('../docs', install_dir: doc_dir)
