# SPDX-License-Identifier: GPL-2.0-only
obj-y += memory.o realms.o register.o requests.o status.o threads.o
