# SPDX-License-Identifier: MIT
"""What tests of several subjects share."""
