# SPDX-License-Identifier: BSD-3-Clause
"""One module for each command.

A module's `register(subparsers)` adds its parser and calls `set_defaults(handler=...)` with a
function that takes the parsed arguments and returns the exit status.
"""
