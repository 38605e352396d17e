# SPDX-License-Identifier: MIT
command_sources += files('caveats.c', 'export.c', 'report.c', 'source.c')
