/* SPDX-License-Identifier: BSD-3-Clause */
/* libfdt includes this, and uses nothing from it. */
