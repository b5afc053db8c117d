# SPDX-License-Identifier: BSD-3-Clause
"""Apps: checking, packing and signing them, and the guest's programs that install and run them."""
