// SPDX-License-Identifier: BSD-3-Clause
/* The least program that can show that it is ready: it repeats what it is sent. */
#include <unistd.h>

int main(void)
{
	char text[64];
	ssize_t length;

	while ((length = read(STDIN_FILENO, text, sizeof(text))) > 0) {
		if (write(STDOUT_FILENO, text, (size_t)length) != length)
			return 1;
	}
	return length < 0;
}
