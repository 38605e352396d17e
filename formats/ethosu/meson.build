# SPDX-License-Identifier: MIT
format_sources += files(
  'evaluation_kit.c', 'linux_stack.c', 'log.c', 'own_lines.c', 'parser.c', 'pmu_report.c',
)
