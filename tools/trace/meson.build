# SPDX-License-Identifier: MIT
command_sources += files('source.c')
