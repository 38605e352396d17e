# SPDX-License-Identifier: MIT
command_sources += files('busy.c', 'costs.c', 'summary.c', 'tally.c')
