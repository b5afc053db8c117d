# SPDX-License-Identifier: BSD-3-Clause
"""Writing a bundle, or a saved set of images, to a device."""
