// SPDX-License-Identifier: BSD-3-Clause
/* Prints the credential that the client reads. */
#include <stdio.h>

#include <keel/authority.h>

int main(void)
{
	char credential[KEEL_CREDENTIAL_SIZE];
	enum keel_verdict verdict = keel_ask_credential("Credential: ", credential);

	printf("[%s]\n", verdict == KEEL_GRANTED ? credential : keel_verdict_text(verdict));
	return 0;
}
