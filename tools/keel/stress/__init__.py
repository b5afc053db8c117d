# SPDX-License-Identifier: BSD-3-Clause
"""The stress set's host side. Its parts are in bench/stress/parts."""
