// SPDX-License-Identifier: BSD-3-Clause
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frame.h"
#include "selinux.h"

#define RAM_SIZE (UINT64_C(32) << 20)
#define FIXTURE_MAX (4U << 20)

const struct keel_policy *published;
const struct keel_log *refusals;

struct bytes fixture(const char *name)
{
	char path[4096];

	(void)snprintf(path, sizeof(path), "%s/%s", getenv("KEEL_FIXTURES"), name);

	FILE *file = fopen(path, "rb");
	struct bytes bytes = {calloc(FIXTURE_MAX, 1), 0};

	if (!file || !bytes.at)
		test_fail("cannot read %s", path);
	bytes.size = fread(bytes.at, 1, FIXTURE_MAX - 1, file);
	(void)fclose(file);
	return bytes;
}

void power_on(const char *authority)
{
	struct memory_map map = {.ram = {1, {{RAM, RAM + RAM_SIZE}}},
				 .own = {1, {{OWN, RAM + RAM_SIZE}}}};
	const struct policy_authority *manifest = (void *)fixture(authority).at;
	phys_t store = OWN + monitor_arena_size(&map.ram);

	host_power_on(&map.ram);
	memset(host_memory(RAM), 0xa7, RAM_SIZE);
	monitor.kernel = (struct kernel){
		.shared = {RAM, RAM + KEEL_SHARED_SIZE},
		.service_pages = {PUBLISHED, PUBLISHED + KEEL_POLICY_SIZE},
	};
	EXPECT(store + selinux_memory_size(manifest) <= RAM + RAM_SIZE);
	monitor_init(&map, OWN, KEEL_MODE_EL2);
	selinux_init(manifest, store);
	published = host_memory(PUBLISHED);
	refusals = monitor.log;
}

/* The real lock has tests of its own. This leaves what it would. */
void lock(void)
{
	frames_mark((struct range){RAM, ROOTS}, FRAME_RODATA);
	frames_mark((struct range){ROOTS, BUFFER}, FRAME_USER_TABLE(0));
	memset(host_memory(ROOTS), 0, BUFFER - ROOTS);
	monitor.phase = PHASE_LOCKED;
}

#define DESCRIBE(names) OK(manage(DESCRIBE_CLASS, BUFFER, put(names, sizeof(names))))

void boot(void)
{
	power_on("authority");
	DESCRIBE("file\0ioctl\0novel\0write\0read");
	DESCRIBE("process\0transition");
	DESCRIBE("novelty\0use");
	lock();
	OK(load_policy("first"));
	OK(manage(ENFORCE, 1, 0));
}

struct reply call_on(unsigned int cpu, uintptr_t number, uint64_t a, uint64_t b, uint64_t c)
{
	return monitor_call(number, a, b, c, &host.cpus[cpu].core);
}

struct reply call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c)
{
	static struct keel_policy before;
	uint64_t count = refusals->refusals;

	memcpy(&before, published, sizeof(before));

	struct reply reply = call_on(0, number, a, b, c);

	EXPECT_EQ(refusals->refusals - count, reply.status && reply.status != KEEL_INVALID_CONTEXT);
	/* An answer that cannot be delivered may already have taken its SID. */
	before.sids = number == KEEL_CALL_ASK ? published->sids : before.sids;
	if (reply.status)
		EXPECT(!memcmp(&before, published, sizeof(before)));
	return reply;
}

uint64_t expect_ok(struct reply reply, const char *text, const char *file, int line)
{
	expect_equal(reply.status, KEEL_OK, text, file, line);
	return reply.value;
}

size_t put(const void *bytes, size_t size)
{
	memcpy(host_memory(BUFFER), bytes, size);
	return size;
}

size_t put_text(const char *text)
{
	return put(text, strlen(text));
}

/* In pieces that fit neither pages nor the hash's blocks. */
struct reply stage(enum keel_step begin, struct bytes image)
{
	struct reply reply = call(KEEL_CALL_MANAGE_POLICY, begin, image.size, 0);

	for (size_t done = 0, piece = 4001; !reply.status && done < image.size; done += piece) {
		piece = piece < image.size - done ? piece : image.size - done;
		reply = manage(APPEND, BUFFER, put(image.at + done, piece));
	}
	return reply;
}

struct reply load_policy(const char *name)
{
	struct reply reply = stage(KEEL_STEP_BEGIN_POLICY, fixture(name));

	if (!reply.status)
		reply = manage(VERIFY, 0, 0);
	return reply.status ? reply : manage(COMMIT, 0, 0);
}

struct reply add_module(const char *name)
{
	struct reply reply = stage(KEEL_STEP_BEGIN_MODULE, fixture(name));

	return reply.status ? reply : manage(COMMIT, 0, 0);
}

struct reply find_sid(const char *text, bool even_invalid)
{
	return call(KEEL_CALL_FIND_SID, BUFFER, put_text(text), even_invalid);
}

static uint32_t sid_of(const char *role, const char *type)
{
	char text[128];

	(void)snprintf(text, sizeof(text), "u:%s:%s:s0", role, type);
	return (uint32_t)OK(find_sid(text, false));
}

uint32_t domain(const char *type)
{
	return sid_of("r", type);
}

uint32_t object(const char *type)
{
	return sid_of("object_r", type);
}

const char *text_of(uint64_t which)
{
	char *text = host_memory(BUFFER);

	text[OK(call(KEEL_CALL_READ_CONTEXT, BUFFER, KEEL_TEXT_MAX, which))] = '\0';
	return text;
}

bool cached(uint64_t question, struct keel_answer *answer)
{
	const struct keel_cached *entry = published->cache[KEEL_CACHE_SET(question)];

	entry += LOAD(&entry->question) != question;

	uint32_t sequence = LOAD_ACQUIRE(&entry->sequence);

	if (LOAD(&entry->question) != question)
		return false;
	*answer = entry->answer;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return LOAD(&entry->sequence) == (sequence & ~1U);
}

struct keel_answer decide(uint64_t question)
{
	struct keel_answer answer;

	if (!cached(question, &answer))
		OK(call(KEEL_CALL_DECIDE, question, 0, 0));
	EXPECT(cached(question, &answer));
	return answer;
}

struct keel_answer ask(uint64_t question, const char *name)
{
	struct keel_answer *answer = host_memory(BUFFER);

	memcpy(answer + 1, name, strlen(name) + 1);
	OK(call(KEEL_CALL_ASK, question, BUFFER, strlen(name)));
	return *answer;
}

uint32_t file_access(uint32_t source, uint32_t target)
{
	return decide(KEEL_QUESTION(KEEL_ACCESS, source, target, FILE_CLASS, 0)).value;
}

uint64_t new_space(bool forked)
{
	static unsigned int roots;

	return OK(call(KEEL_CALL_CREATE_SPACE, ROOTS + PAGE_SIZE * ++roots, forked, 0));
}

uint32_t domain_of(uint64_t space)
{
	return published->domains[(uint16_t)space];
}

static uint64_t start(const char *type, uint32_t how)
{
	uint64_t space = new_space(false);

	OK(call(KEEL_CALL_SET_DOMAIN, space, domain(type), KEEL_DOMAIN_EXEC | how));
	OK(call(KEEL_CALL_SWITCH_SPACE, space, 0, 0));
	return space;
}

uint64_t start_init(void)
{
	return start("init", KEEL_DOMAIN_BY_KERNEL | object("init_exec"));
}

uint64_t start_daemon(void)
{
	start_init();
	return start("daemon", object("daemon_exec"));
}
