# SPDX-License-Identifier: BSD-3-Clause
"""Proofs of the trusted C, by CBMC. See docs/proofs.md."""
