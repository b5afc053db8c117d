# SPDX-License-Identifier: BSD-3-Clause
"""One module for each suite, holding a `SUITE` of type keel.bench.suite.Suite."""
