# SPDX-License-Identifier: GPL-2.0-only
obj-y += grants.o listing.o stores.o
