# SPDX-License-Identifier: BSD-3-Clause
"""Mock devices, and bundles of made-up images, for the tests of `keel flash`."""
