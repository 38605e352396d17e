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

# These come from running the command. GCC 12's sanitizers can crash it under newer kernels.
if meson.can_run_host_binaries() and get_option('b_sanitize') == 'none'
  custom_target(
    input: ['gputap.1.in', 'completion.bash.in'],
    output: ['gputap.1', 'gputap'],
    command: [python, files('gen_manual.py'), gputap, '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: [get_option('mandir') / 'man1', get_option('datadir') / 'bash-completion/completions'],
  )
endif
