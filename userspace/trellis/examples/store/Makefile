# SPDX-License-Identifier: BSD-3-Clause
CC = keel cc
CFLAGS = -O2 -Wall -Wextra -Werror -ftrellis-order=levels
OBJECTS = main.o clerk.o manager.o auditor.o

store: $(OBJECTS)
	$(CC) $(LDFLAGS) -ftrellis-report=store.levels -o $@ $(OBJECTS)

$(OBJECTS): store.h levels
