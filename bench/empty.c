// SPDX-License-Identifier: BSD-3-Clause
/* The least program there is: running it costs only its loading. */
int main(void)
{
	return 0;
}
