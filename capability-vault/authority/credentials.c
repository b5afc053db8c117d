// SPDX-License-Identifier: BSD-3-Clause
/* One credential for each level of a realm: enrolling, checking and throttling. */
#include "credentials.h"

#include <string.h>
#include <string_ext.h>
#include <tee_api_defines_extensions.h>
#include <util.h>

#include "request.h"
#include "signatures.h"
#include "storage.h"

#define FREE_GUESSES 3
#define FIRST_WAIT_SECONDS 30U
#define DOUBLINGS_MAX 12U /* 34 hours */
#define PBKDF2_ROUNDS 4096

struct credential {
	uint32_t failures;  /* in a row */
	uint32_t failed_at; /* in seconds of the secure world's clock, which each boot restarts */
	uint32_t lease_ms;
	uint8_t salt[16];
	uint8_t verifier[20];
};

static const struct record_name closed = {.kind = RECORD_CLOSED};

static enum keel_verdict verdict_of(TEE_Result result)
{
	switch (result) {
	case TEE_SUCCESS:
		return KEEL_GRANTED;
	case TEE_ERROR_ITEM_NOT_FOUND:
		return KEEL_NOT_ENROLLED;
	case TEE_ERROR_BAD_FORMAT:
		return KEEL_OTHER_FORMAT;
	default:
		return KEEL_AUTHORITY_FAILED;
	}
}

static enum keel_verdict save(const struct record_name *name, const void *record, size_t size)
{
	return record_write(name, record, size) ? KEEL_AUTHORITY_FAILED : KEEL_GRANTED;
}

/* Fills in the verifier, from the salt. */
static void derive(struct credential *credential, const char *secret)
{
	const uint32_t bits = 8 * KEEL_CREDENTIAL_SIZE;
	size_t size = sizeof(credential->verifier);
	TEE_OperationHandle pbkdf2 = TEE_HANDLE_NULL;
	TEE_ObjectHandle password = TEE_HANDLE_NULL;
	TEE_ObjectHandle derived = TEE_HANDLE_NULL;
	TEE_Attribute terms[3];

	TEE_InitRefAttribute(&terms[0], TEE_ATTR_PBKDF2_PASSWORD, secret, strlen(secret));
	must(TEE_AllocateTransientObject(TEE_TYPE_PBKDF2_PASSWORD, bits, &password));
	must(TEE_PopulateTransientObject(password, terms, 1));
	must(TEE_AllocateOperation(&pbkdf2, TEE_ALG_PBKDF2_HMAC_SHA1_DERIVE_KEY, TEE_MODE_DERIVE,
				   bits));
	must(TEE_SetOperationKey(pbkdf2, password));
	must(TEE_AllocateTransientObject(TEE_TYPE_GENERIC_SECRET, 8 * size, &derived));

	TEE_InitRefAttribute(&terms[0], TEE_ATTR_PBKDF2_SALT, credential->salt,
			     sizeof(credential->salt));
	TEE_InitValueAttribute(&terms[1], TEE_ATTR_PBKDF2_ITERATION_COUNT, PBKDF2_ROUNDS, 0);
	TEE_InitValueAttribute(&terms[2], TEE_ATTR_PBKDF2_DKM_LENGTH, size, 0);
	TEE_DeriveKey(pbkdf2, terms, ARRAY_SIZE(terms), derived);
	must(TEE_GetObjectBufferAttribute(derived, TEE_ATTR_SECRET_VALUE, credential->verifier,
					  &size));

	TEE_FreeTransientObject(derived);
	TEE_FreeOperation(pbkdf2);
	TEE_FreeTransientObject(password);
}

static uint32_t seconds_now(void)
{
	TEE_Time now = {0};

	TEE_GetSystemTime(&now);
	return now.seconds;
}

static bool is_throttled(const struct credential *credential)
{
	if (credential->failures < FREE_GUESSES)
		return false;

	uint32_t now = seconds_now();
	/* If the clock has restarted since, this falls short of the time that has passed. */
	uint32_t waited = now >= credential->failed_at ? now - credential->failed_at : now;

	return waited < FIRST_WAIT_SECONDS
				<< MIN(credential->failures - FREE_GUESSES, DOUBLINGS_MAX);
}

/* A guess is stored as wrong before it is judged, so cutting off the storage gains nothing. */
static enum keel_verdict check(const struct record_name *name, struct credential *credential,
			       const char *secret)
{
	struct credential guess = *credential;

	if (is_throttled(credential))
		return KEEL_THROTTLED;
	credential->failures++;
	credential->failed_at = seconds_now();
	if (record_write(name, credential, sizeof(*credential)))
		return KEEL_AUTHORITY_FAILED;
	derive(&guess, secret);
	if (consttime_memcmp(guess.verifier, credential->verifier, sizeof(guess.verifier)))
		return KEEL_WRONG_CREDENTIAL;
	credential->failures = 0;
	return save(name, credential, sizeof(*credential));
}

static enum keel_verdict replace(const struct record_name *name,
				 const struct keel_authority_request *request)
{
	struct credential credential = {.lease_ms = request->ticket.body.lease_ms};

	TEE_GenerateRandom(credential.salt, sizeof(credential.salt));
	derive(&credential, request->replacement);
	return save(name, &credential, sizeof(credential));
}

static enum keel_verdict enrol(const struct record_name *name,
			       const struct keel_authority_request *request)
{
	char nothing;
	TEE_Result result = record_read(&closed, &nothing, 0);

	if (result == TEE_ERROR_ITEM_NOT_FOUND)
		return replace(name, request);
	return result ? verdict_of(result) : KEEL_ENROLMENT_CLOSED;
}

enum keel_verdict credentials_answer(struct keel_authority_request *request)
{
	struct keel_ticket *ticket = &request->ticket;
	struct record_name name = {.kind = RECORD_CREDENTIAL, .level = ticket->body.level};
	struct credential credential;
	enum keel_verdict verdict = check_request(request);

	if (verdict != KEEL_GRANTED)
		return verdict;
	if (request->command == KEEL_ASK_CLOSE)
		return save(&closed, "", 0);

	memcpy(name.owner, ticket->body.realm, sizeof(name.owner));
	verdict = verdict_of(record_read(&name, &credential, sizeof(credential)));
	if (request->command == KEEL_ASK_ENROL && verdict == KEEL_NOT_ENROLLED)
		return enrol(&name, request);
	if (verdict != KEEL_GRANTED || request->command == KEEL_ASK_ENROLLED)
		return verdict;
	if (request->command == KEEL_ASK_ENROL)
		return KEEL_ALREADY_ENROLLED;

	verdict = check(&name, &credential, request->credential);
	if (verdict != KEEL_GRANTED)
		return verdict;
	if (request->command == KEEL_ASK_CHANGE)
		return replace(&name, request);
	ticket->body.lease_ms = credential.lease_ms;
	sign(&ticket->body, sizeof(ticket->body), ticket->signature);
	return KEEL_GRANTED;
}
