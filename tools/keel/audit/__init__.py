# SPDX-License-Identifier: BSD-3-Clause
"""What a reviewer needs, read from one release build of the monitor."""
