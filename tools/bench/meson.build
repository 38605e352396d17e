# SPDX-License-Identifier: MIT
command_sources += files('rounds.c', 'shell.c')
