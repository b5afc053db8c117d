# SPDX-License-Identifier: BSD-3-Clause
srcs-y += counter.c credentials.c entry.c signatures.c storage.c
