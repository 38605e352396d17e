# SPDX-License-Identifier: MIT
decoder_sources += files()
