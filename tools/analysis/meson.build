# SPDX-License-Identifier: MIT
command_sources += files('busy.c', 'costs.c', 'distribution.c', 'tally.c')
