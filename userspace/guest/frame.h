/* SPDX-License-Identifier: BSD-3-Clause */
/* Frames for the host, on a UART shared with the kernel. tools/keel/framing.py reads them. */
#ifndef KEEL_GUEST_FRAME_H
#define KEEL_GUEST_FRAME_H

#include <stddef.h>

enum frame_kind {
	FRAME_STARTED = 'S',
	FRAME_STDOUT = 'O',
	FRAME_STDERR = 'E',
	FRAME_EXITED = 'X',
};

/* Sends the data in as many frames as it needs, and at least one. */
void frame_send(int fd, enum frame_kind kind, const unsigned char *data, size_t size);

#endif
