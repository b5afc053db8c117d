// SPDX-License-Identifier: BSD-3-Clause
#include "frame.h"

#include <errno.h>
#include <stdint.h>
#include <unistd.h>

/* Xen breaks a guest's lines at 128 characters. */
enum {
	LINE_MAX_SIZE = 120,
	PAYLOAD_MAX_SIZE = 75
};

static uint32_t crc32(const char *text, const char *end)
{
	uint32_t crc = UINT32_MAX;

	while (text < end) {
		crc ^= (unsigned char)*text++;
		for (int bit = 0; bit < 8; bit++)
			crc = (crc >> 1) ^ ((crc & 1) ? 0xedb88320 : 0);
	}
	return ~crc;
}

static char *put_hex(char *out, uint32_t value, int digits)
{
	while (digits--)
		*out++ = "0123456789abcdef"[(value >> (4 * digits)) & 15];
	return out;
}

static char *put_base64(char *out, const unsigned char *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

	for (size_t at = 0; at < size; at += 3) {
		uint32_t group = 0;

		for (size_t i = at; i < at + 3; i++)
			group = group << 8 | (i < size ? data[i] : 0);
		for (size_t i = 0; i < 4; i++)
			*out++ = digits[i <= size - at ? (group >> (18 - 6 * i)) & 63 : 64];
	}
	return out;
}

static void write_all(int fd, const char *text, const char *end)
{
	while (text < end) {
		ssize_t written = write(fd, text, (size_t)(end - text));

		if (written >= 0)
			text += written;
		else if (errno != EINTR)
			return; /* The host will notice the gap in the sequence. */
	}
}

static void send_one(int fd, enum frame_kind kind, const unsigned char *data, size_t size)
{
	static uint16_t sequence;
	char line[LINE_MAX_SIZE] = "@k";
	char *body = line + 2;
	char *out = put_hex(body, sequence++, 4);

	*out++ = (char)kind;
	out = put_base64(out, data, size);
	out = put_hex(out, crc32(body, out), 8);
	*out++ = ';';
	*out++ = '\n';
	write_all(fd, line, out);
}

void frame_send(int fd, enum frame_kind kind, const unsigned char *data, size_t size)
{
	for (; size > PAYLOAD_MAX_SIZE; size -= PAYLOAD_MAX_SIZE, data += PAYLOAD_MAX_SIZE)
		send_one(fd, kind, data, PAYLOAD_MAX_SIZE);
	send_one(fd, kind, data, size);
}
