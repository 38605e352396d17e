# SPDX-License-Identifier: MIT
command_sources += files('cut.c', 'machines.c', 'survey.c')
