# SPDX-License-Identifier: MIT
command_sources += files('annotator.c', 'callstacks.c', 'symbols.c')
