# SPDX-License-Identifier: BSD-3-Clause
"""libFuzzer's targets, and what builds and runs them. See docs/fuzzing.md."""
