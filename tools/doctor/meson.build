# SPDX-License-Identifier: MIT
command_sources += files('probe.c', 'truth_check.c')
if with_amd
  command_sources += files('self_test.c')
endif

subdir('probes')
