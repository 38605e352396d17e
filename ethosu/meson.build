# SPDX-License-Identifier: MIT

# The library is built by its users' firmware. The command takes the event tables from it.
ethosu_library = files(
  'gt_ethosu_events.c', 'gt_ethosu_names.c', 'gt_ethosu_pmu.c', 'gt_ethosu_print.c',
  'gt_ethosu_trace.c',
)
install_data(
  ethosu_library, 'gt_ethosu_events.h', 'gt_ethosu_pmu.h', 'gt_ethosu_trace.h',
  install_dir: get_option('datadir') / 'gputap/ethosu',
)
