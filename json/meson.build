# SPDX-License-Identifier: MIT

# Both widths have one layer name, and a loader skips the manifest whose library_arch is not its own.
manifest = files('VkLayer_gputap.json.in')
manifest_name = 'VkLayer_gputap@0@.json'.format(with_command ? '' : '.' + host_machine.cpu())
bits = cc.sizeof('void *') * 8

# This folder of the build tree is laid out as a data directory, with manifests
# for the uninstalled layer. `gputap record` adds it to XDG_DATA_DIRS.
uninstalled = {'library': vulkan_layer.full_path(), 'bits': bits}
subdir('vulkan/implicit_layer.d')

implicit_dir = get_option('datadir') / 'vulkan/implicit_layer.d'
manifest_to_lib = run_command(relative_to, prefix / implicit_dir, lib_dir, check: true).stdout()
installed_manifest = configure_file(
  input: manifest,
  output: manifest_name,
  configuration: {'library': manifest_to_lib.strip() / 'libVkLayer_gputap.so', 'bits': bits},
  install_dir: implicit_dir,
)

# Debian 12's loader ignores an implicit layer that VK_INSTANCE_LAYERS names,
# unless it has an explicit twin. Current loaders warn about the twin.
explicit_manifest = get_option('explicit-manifest')
if explicit_manifest.disable_auto_if(dep_vulkan.version().version_compare('>= 1.4')).allowed()
  subdir('vulkan/explicit_layer.d')
  install_data(installed_manifest, install_dir: get_option('datadir') / 'vulkan/explicit_layer.d')
endif
