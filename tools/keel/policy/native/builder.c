// SPDX-License-Identifier: BSD-3-Clause
/* An image's sections as they grow, and the file that they become. */
#include <stdarg.h>
#include <unistd.h>

#include "compiler.h"

#define NO_MEMORY "free some memory, or compile a smaller policy"

void fail(const char *remedy, const char *cause, ...)
{
	va_list arguments;

	va_start(arguments, cause);
	vdprintf(STDOUT_FILENO, cause, arguments);
	va_end(arguments);
	dprintf(STDOUT_FILENO, "\n%s\n", remedy);
	exit(EXIT_FAILURE);
}

void check_limit(size_t count, size_t limit, const char *things)
{
	if (count > limit)
		fail("make the policy smaller; docs/policy-image.md lists the limits",
		     "the policy has %zu %s, and the limit is %zu", count, things, limit);
}

char *format(const char *pattern, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, pattern);
	if (vasprintf(&text, pattern, arguments) < 0)
		fail(NO_MEMORY, "out of memory");
	va_end(arguments);
	return text;
}

void *buffer_at(struct buffer *buffer, size_t index, size_t record_size)
{
	size_t end = (index + 1) * record_size;

	if (end > buffer->capacity) {
		buffer->capacity = 2 * end;
		buffer->bytes = realloc(buffer->bytes, buffer->capacity);
		if (!buffer->bytes)
			fail(NO_MEMORY, "out of memory");
	}
	if (end > buffer->size) {
		memset(buffer->bytes + buffer->size, 0, end - buffer->size);
		buffer->size = end;
	}
	return buffer->bytes + index * record_size;
}

static uint32_t append(struct buffer *buffer, const void *bytes, size_t size)
{
	size_t offset = buffer->size;

	if (size) {
		buffer_at(buffer, offset + size - 1, 1);
		memcpy(buffer->bytes + offset, bytes, size);
	}
	return (uint32_t)offset;
}

/* Like append(), but returns an earlier copy if there is one. */
static uint32_t share(struct buffer *buffer, const void *bytes, size_t size, size_t alignment)
{
	for (size_t offset = 0; offset < buffer->size; offset = align_up(offset, alignment)) {
		const char *copy =
			memmem(buffer->bytes + offset, buffer->size - offset, bytes, size);

		if (!copy)
			break;
		offset = (size_t)(copy - buffer->bytes);
		if (offset % alignment == 0)
			return (uint32_t)offset;
	}
	return append(buffer, bytes, size);
}

uint32_t add_name(struct builder *builder, const char *name)
{
	if (strlen(name) > IMAGE_NAME_MAX)
		fail("shorten it", "the name %.40s... is longer than the limit of %d bytes", name,
		     IMAGE_NAME_MAX);
	*AT(builder, NAMES, 0) = 0; /* name 0 is "none" */
	return append(&builder->sections[SECTION_NAMES], name, strlen(name) + 1);
}

uint32_t add_note(struct builder *builder, const char *note)
{
	return share(&builder->sections[SECTION_NOTES], note, strlen(note) + 1, 1);
}

uint32_t add_symbol(struct builder *builder, uint32_t space, const char *name, uint32_t value)
{
	uint32_t offset = add_name(builder, name);

	*APPEND(builder, SYMBOLS) = (struct image_symbol){offset, space, value};
	return offset;
}

uint32_t add_set(struct builder *builder, const ebitmap_t *members, uint32_t highest)
{
	uint32_t words[(UINT16_MAX + 1) / 32] = {0};
	ebitmap_node_t *node;
	unsigned int bit;

	ebitmap_for_each_positive_bit(members, node, bit) {
		if (bit < highest)
			words[(bit + 1) / 32] |= 1U << (bit + 1) % 32;
	}
	return share(&builder->sections[SECTION_WORDS], words, (highest / 32 + 1) * sizeof(*words),
		     sizeof(*words)) /
	       sizeof(*words);
}

static uint32_t hash_record(struct builder *builder, enum image_section section, uint32_t index)
{
	if (section == SECTION_RULES)
		return rule_hash(AT(builder, RULES, index)->key);

	const struct image_symbol *symbol = AT(builder, SYMBOLS, index);
	const char *name = AT(builder, NAMES, symbol->name);

	return symbol_hash(symbol->space, name, (uint32_t)strlen(name));
}

/* Sorts a section by bucket, and writes where each bucket starts. */
static void make_buckets(struct builder *builder, enum image_section section, size_t record_size,
			 enum image_section buckets_section)
{
	struct buffer *records = &builder->sections[section];
	struct buffer sorted = {0};
	uint32_t count = (uint32_t)(records->size / record_size);
	uint32_t buckets = count + 1;
	uint32_t *starts;

	buffer_at(&builder->sections[buckets_section], buckets, sizeof(*starts));
	starts = buffer_at(&builder->sections[buckets_section], 0, sizeof(*starts));
	for (uint32_t i = 0; i < count; i++)
		check_limit(++starts[bucket_of(hash_record(builder, section, i), buckets)],
			    IMAGE_BUCKET_MAX, "names or rules with one hash");
	for (uint32_t i = 0; i < buckets; i++)
		starts[i + 1] += starts[i];
	for (uint32_t i = count; i-- > 0;) {
		uint32_t place = --starts[bucket_of(hash_record(builder, section, i), buckets)];

		memcpy(buffer_at(&sorted, place, record_size), records->bytes + i * record_size,
		       record_size);
	}
	*records = sorted;
}

void write_image(struct builder *builder, const char *path)
{
	struct image_header *header = &builder->header;
	struct buffer image = {0};

	make_buckets(builder, SECTION_SYMBOLS, sizeof(record_SYMBOLS), SECTION_SYMBOL_BUCKETS);
	make_buckets(builder, SECTION_RULES, sizeof(record_RULES), SECTION_RULE_BUCKETS);
	buffer_at(&image, 0, sizeof(*header));
	for (size_t i = 0; i < SECTION_COUNT; i++) {
		const struct buffer *section = &builder->sections[i];

		header->sections[i].offset = append(&image, section->bytes, section->size);
		header->sections[i].size = (uint32_t)section->size;
		buffer_at(&image, align_up(image.size, IMAGE_ALIGNMENT) - 1, 1);
	}
	check_limit(image.size, IMAGE_SIZE_MAX, "bytes as an image");
	header->magic = IMAGE_MAGIC;
	header->version = IMAGE_VERSION;
	header->size = (uint32_t)image.size;
	memcpy(image.bytes, header, sizeof(*header));

	FILE *file = fopen(path, "wb");

	if (!file || fwrite(image.bytes, image.size, 1, file) != 1 || fclose(file) != 0)
		fail("check the free disk space", "cannot write %s: %s", path, strerror(errno));
	free(image.bytes);
}
