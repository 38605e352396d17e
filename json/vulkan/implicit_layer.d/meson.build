# SPDX-License-Identifier: MIT
configure_file(input: manifest, output: manifest_name, configuration: uninstalled)
