// SPDX-License-Identifier: BSD-3-Clause
/* C1 to C3, and who may make or change executable memory (R4). */
#include "world.h"

#define LEAF_BITS (CODE_LEAF | KERNEL_LEAF_NO_EXEC | 7 << PAGE_SHIFT)

static bool is_executable(uint32_t page)
{
	return desc_is_valid(*leaf_of(page)) && !(*leaf_of(page) & KERNEL_LEAF_NO_EXEC);
}

static uint64_t frame_at(uint32_t page)
{
	return desc_address(*leaf_of(page)) >> PAGE_SHIFT;
}

/* The words of the window are numbered from 0. One that cannot be executed reads as 0. */
static uint32_t fetch(uint32_t word)
{
	return word < PAGES * WORDS && is_executable(word >> 1)
		       ? words_of(frame_at(word >> 1))[word & 1]
		       : 0;
}

static bool is_code(phys_t address)
{
	return address < TABLE_FRAME * PAGE_SIZE && frames[address >> PAGE_SHIFT] == FRAME_CODE;
}

static bool frames_are_sound(void)
{
	uint32_t used = 0, typed = 0;
	bool sound = is_executable(0) && frame_at(0) == TEXT_FRAME &&
		     frames[TEXT_FRAME] == FRAME_TEXT &&
		     (frames[TABLE_FRAME] & ~FRAME_FIXED) ==
			     (FRAME_KERNEL_TABLE(PAGE_LEVEL) | FRAME_LINKED);

	for (uint32_t page = 1; page < PAGES; page++) {
		uint32_t bit = (uint32_t)is_executable(page) << (frame_at(page) & 7);

		sound &= IMPLIES(bit, frame_at(page) < 8 && *leaf_of(page) & DESC_READ_ONLY &&
					      !(used & bit));
		sound &= IMPLIES(bit, monitor.phase == PHASE_LOCKED);
		used |= bit;
	}
	for (uint32_t i = 0; i < KEEL_CODE_PAGES_MAX; i++) {
		struct code_page page = load.linker.pages[i];
		uint32_t bit = (uint32_t)(i >= load.mapped && i < load.linker.page_count)
			       << (page.frame >> PAGE_SHIFT & 7);

		sound &= IMPLIES(bit, SUBSET(page.frame, 7 * PAGE_SIZE) &&
					      !(page.address & (PAGE_SIZE - 1)) && !(used & bit));
		used |= bit;
	}
	for (uint32_t frame = 1; frame <= CODE_FRAMES; frame++) {
		typed |= (uint32_t)(frames[frame] == FRAME_CODE) << frame;
		sound &= !(frames[frame] & FRAME_BUSY) &&
			 frames[frame] != (FRAME_KERNEL_TABLE(PAGE_LEVEL) | FRAME_LINKED);
	}
	return sound && used == typed;
}

static bool is_scanned(uint32_t word)
{
	return !is_executable(word >> 1) || arch_allows_code(fetch(word), fetch(word + 1));
}

static bool sites_are_sound(void)
{
	bool sound = sites.count <= KEEL_CODE_SITES_MAX;

	for (uint32_t i = 0; i < KEEL_CODE_SITES_MAX; i++)
		sound &= IMPLIES(i < sites.count,
				 !(sites.words[i] & (WORD_SIZE - 1)) &&
					 (sites.words[i] < PAGE_SIZE || is_code(sites.words[i])));
	return sound;
}

static bool load_is_sound(void)
{
	const struct linker *linker = &load.linker;
	bool is_writing = load.stage != STAGE_NONE && load.stage != STAGE_VERIFIED;

	return !lock && (uint32_t)load.stage <= STAGE_VERIFIED &&
	       load.mapped <= linker->page_count && linker->page_count <= KEEL_CODE_PAGES_MAX &&
	       linker->base_count <= KEEL_CODE_BASES_MAX &&
	       IMPLIES(closed || monitor.phase != PHASE_LOCKED, load.stage == STAGE_NONE) &&
	       IMPLIES(load.stage == STAGE_READING, hashed.length == load.plan_offset) &&
	       IMPLIES(is_writing,
		       !load.mapped && (linker->used ? linker->page < linker->page_count &&
							       (linker->used == WORD_SIZE ||
								linker->used == PAGE_SIZE)
						     : !linker->page));
}

/* Any word of the window, and any of a frame, as they were before the call. */
static uint32_t watched, watched_frame;
static struct {
	enum stage stage;
	bool is_executable, is_site, is_pending, closed;
	uint32_t word, state, content;
	uint64_t leaf, hashed;
	size_t sites;
	struct code_page next;
} was;

static void start_anywhere(void)
{
	monitor.frames = frames;
	monitor.frame_count = COUNT_OF(frames);
	monitor.phase = ANY(enum phase);
	monitor.kernel.text = (struct range){0, PAGE_SIZE};
	monitor.kernel.image_offset = WINDOW;
	monitor.kernel.normal_indices = any_in(1, 256);
	HAVOC(frames);
	HAVOC(&manifest);
	HAVOC(kernel_sha256);
	HAVOC(&hashed);
	HAVOC(&sites);
	ASSUME(manifest.listed_count <= CODE_LISTED_MAX);
	code_init(&manifest, kernel_sha256);
	closed = ANY_BOOL();
	load = ANY(__typeof__(load));
	for (uint32_t i = 0; i < PAGES; i++) {
		HAVOC(words_of(i));
		*leaf_of(i) = ANY(uint64_t) & LEAF_BITS;
	}
	watched = any_in(0, PAGES * WORDS);
	watched_frame = any_in(1, CODE_FRAMES + 1);
	ASSUME(frames_are_sound() && sites_are_sound() && load_is_sound());
	ASSUME(is_scanned(watched));

	was.stage = load.stage;
	was.closed = closed;
	was.is_executable = is_executable(watched >> 1);
	was.leaf = *leaf_of(watched >> 1);
	was.word = fetch(watched);
	was.state = frames[watched_frame];
	was.content = words_of(watched_frame)[watched & 1];
	was.hashed = hashed.length;
	was.sites = sites.count;
	was.next = load.linker.pages[load.mapped < KEEL_CODE_PAGES_MAX ? load.mapped : 0];
	for (uint32_t i = 0; i < KEEL_CODE_SITES_MAX; i++)
		was.is_site |=
			i < sites.count &&
			sites.words[i] == desc_address(was.leaf) + (watched & 1 ? WORD_SIZE : 0);
	for (uint32_t i = 0; i < KEEL_CODE_PAGES_MAX; i++)
		was.is_pending |= i >= load.mapped && i < load.linker.page_count &&
				  load.linker.pages[i].frame == watched_frame * PAGE_SIZE;
}

static void prove_verified(void)
{
	uint32_t at = any_in(0, sizeof(struct digest));
	bool is_listed = false;

	for (uint32_t i = 0; i < CODE_LISTED_MAX; i++)
		is_listed |= i < manifest.listed_count &&
			     manifest.listed[i].bytes[at] == hashed.digest.bytes[at];
	PROVE(was.stage == STAGE_LINKED && hashed.length == was.hashed &&
		      (is_listed || (manifest.has_key && signer == &manifest.key)),
	      "R4: a module is verified once it is wholly linked, and listed or signed");
}

static void prove_step(uint64_t step, uint64_t b)
{
	uint32_t page = watched >> 1;

	code_call(&caller, step, ANY(uint64_t), b);
	PROVE(frames_are_sound(),
	      "C1: a frame of code is the load's, or has one read-only mapping");
	PROVE(is_scanned(watched), "C2, R4: each executable word is allowed, with the next");
	PROVE(sites_are_sound(), "C3: each site is a word of code");
	PROVE(load_is_sound() && IMPLIES(was.closed, closed),
	      "the load is within its arrays, and closing is for good");
	if (is_executable(page) && !was.is_executable)
		PROVE(was.stage == STAGE_VERIFIED && !desc_is_valid(was.leaf) &&
			      was.next.address == WINDOW + page * PAGE_SIZE &&
			      was.next.frame == frame_at(page) * PAGE_SIZE,
		      "R4: only a verified page becomes executable, at the address that it was "
		      "linked for");
	else
		PROVE(*leaf_of(page) == was.leaf ||
			      (step == KEEL_CODE_UNMAP && was.is_executable && !*leaf_of(page)),
		      "no other leaf changes but by UNMAP");
	if (is_executable(page) && was.is_executable)
		PROVE(fetch(watched) == was.word || (step == KEEL_CODE_FLIP_SITE && was.is_site),
		      "R4: executable memory changes only at a site");
	if (was.is_pending)
		PROVE(words_of(watched_frame)[watched & 1] == was.content ||
			      (step == KEEL_CODE_LINK && was.stage < STAGE_LINKED),
		      "R4: only the plan writes a module's text");
	PROVE(frames[watched_frame] == was.state || was.state == FRAME_CODE ||
		      (was.state & FRAME_TYPE) == FRAME_FREE,
	      "only a free frame becomes code");
	PROVE(sites.count <= was.sites || step == KEEL_CODE_LINK || monitor.phase == PHASE_SEALED,
	      "R4: after the lock only a plan adds a site");
	PROVE(IMPLIES(load.stage == STAGE_LINKED && was.stage != STAGE_LINKED,
		      step == KEEL_CODE_LINK),
	      "only a plan ends linking");
	if (load.stage == STAGE_VERIFIED && was.stage != STAGE_VERIFIED)
		prove_verified();
}

#define STEP(name) prove_step(KEEL_CODE_##name, ANY(uint64_t))

void prove_link(void)
{
	start_anywhere();

	uint64_t length = ANY(uint64_t);
	uint32_t at = any_in(0, sizeof(load.chunk));
	struct keel_record last = load.chunk[COUNT_OF(load.chunk) - 1];

	hashed.position = hashed.length + at;
	prove_step(KEEL_CODE_LINK, length);
	ASSUME(load.stage != STAGE_NONE);
	PROVE(hashed.length == was.hashed + length &&
		      IMPLIES(at < length, hashed.byte == ((const uint8_t *)&last)[at]),
	      "R4: each record that is followed is hashed, or the load ends");
	PROVE(IMPLIES(load.stage == STAGE_LINKED,
		      last.kind == KEEL_RECORD_END && last.words[0] == load.plan_offset),
	      "R4: linking ends at the last record, which says where it began");
	REACHABLE(load.stage == STAGE_LINKED, "a plan ends");
	REACHABLE(last.kind == KEEL_RECORD_FIELD &&
			  words_of(watched_frame)[watched & 1] != was.content,
		  "a word is relocated");
}

void prove_map(void)
{
	start_anywhere();
	STEP(MAP);
	REACHABLE(fetch(watched) && !was.is_executable, "a page is mapped");
}

void prove_flip(void)
{
	start_anywhere();
	STEP(FLIP_SITE);
	REACHABLE(fetch(watched) != was.word && watched >= WORDS, "a module's site is flipped");
}

/* So that prove_others() need not follow the steps above. */
enum keel_status no_link(phys_t records, uint64_t length)
{
	PROVE(false, "only LINK links");
	return KEEL_OK;
}

struct reply no_scan(struct cpu *cpu, uint64_t address, const uint32_t *words, size_t count)
{
	PROVE(false, "only MAP and FLIP_SITE scan");
	return reply_with(KEEL_BAD_ARGUMENT);
}

void prove_others(void)
{
	start_anywhere();

	uint64_t step = ANY(uint64_t);

	ASSUME(step != KEEL_CODE_LINK && step != KEEL_CODE_MAP && step != KEEL_CODE_FLIP_SITE);
	prove_step(step, ANY(uint64_t));
	REACHABLE(load.stage == STAGE_VERIFIED && was.stage != STAGE_VERIFIED,
		  "a module is verified");
	REACHABLE(was.is_executable && !is_executable(watched >> 1) && sites.count < was.sites,
		  "a page is unmapped with its site");
}
