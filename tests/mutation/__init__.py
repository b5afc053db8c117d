# SPDX-License-Identifier: BSD-3-Clause
"""`make mutate`: disables each rule check in turn, and finds a test that notices."""
