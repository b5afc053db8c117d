// SPDX-License-Identifier: BSD-3-Clause
/*
 * compiler IMAGE SERIAL [skip-neverallow | on NAME | off NAME | binary PATH | cil NAME PATH]...
 * compiler.py is its only caller. A failure leaves its cause and its remedy on stdout.
 */
#include "compiler.h"

struct setting {
	const char *name;
	bool value;
};

struct request {
	struct source *sources; /* with room for one more */
	size_t source_count;
	struct setting *settings;
	size_t setting_count;
	struct buffer binary;
	bool skip_neverallow;
};

static struct request parse(size_t count, char **words)
{
	struct request request = {
		.sources = buffer_at(&(struct buffer){0}, 0, (count + 1) * sizeof(struct source)),
		.settings = buffer_at(&(struct buffer){0}, 0, (count + 1) * sizeof(struct setting)),
	};

	for (size_t i = 0; i < count; i++) {
		const char *word = words[i];

		if (!strcmp(word, "skip-neverallow")) {
			request.skip_neverallow = true;
		} else if (i + 1 < count && (!strcmp(word, "on") || !strcmp(word, "off"))) {
			request.settings[request.setting_count++] =
				(struct setting){words[++i], !strcmp(word, "on")};
		} else if (i + 1 < count && !strcmp(word, "binary")) {
			request.binary = read_file(words[++i]);
		} else if (i + 2 < count && !strcmp(word, "cil")) {
			request.sources[request.source_count++] =
				(struct source){words[i + 1], read_file(words[i + 2])};
			i += 2;
		} else {
			fail("use `keel policy compile`", "unknown argument %s", word);
		}
	}
	return request;
}

static policydb_t *load(const struct request *request, struct buffer binary)
{
	policydb_t *policy = read_binary(binary);

	for (size_t i = 0; i < request->setting_count; i++)
		set_boolean(policy, request->settings[i].name, request->settings[i].value);
	return policy;
}

static void check_names(const policydb_t *policy)
{
	FOR_EACH_ENTRY(entry, policy->p_types.table) {
		if (is_template(entry->key))
			fail("rename it", "the name %s is reserved for Keel", entry->key);
	}
}

static void set_features(struct image_header *header, const policydb_t *policy)
{
	ebitmap_node_t *node;
	unsigned int bit;

	header->flags = (policy->mls ? IMAGE_MLS : 0) |
			(policy->handle_unknown & ALLOW_UNKNOWN ? IMAGE_ALLOW_UNKNOWN : 0) |
			(policy->handle_unknown & REJECT_UNKNOWN ? IMAGE_REJECT_UNKNOWN : 0);
	ebitmap_for_each_positive_bit(&policy->policycaps, node, bit) {
		if (bit >= 32 || !(IMAGE_CAPABILITIES >> bit & 1))
			fail("remove it; Keel knows those of Linux 6.1",
			     "unknown policy capability %u", bit);
		header->capabilities |= 1U << bit;
	}
}

int main(int argc, char **argv)
{
	static struct builder builder;
	static struct request request;

	if (argc < 3)
		fail("use `keel policy compile`", "too few arguments");
	request = parse((size_t)argc - 3, argv + 3);
	if (request.source_count)
		request.binary = compile_cil(request.sources, request.source_count,
					     !request.skip_neverallow);

	policydb_t *policy = load(&request, request.binary);

	check_names(policy);
	builder.sections[SECTION_BINARY] =
		request.setting_count ? write_binary(policy) : request.binary;
	/* The templates stay out of the binary policy, and answer to no neverallow rule. */
	if (request.source_count && takes_modules(policy)) {
		request.sources[request.source_count++] = template_source();
		policy = load(&request, compile_cil(request.sources, request.source_count, false));
	}

	builder.header.serial = strtoull(argv[2], NULL, 10);
	set_features(&builder.header, policy);
	add_symbols(&builder, policy);
	add_classes(&builder, policy);
	if (takes_modules(policy))
		add_templates(&builder, policy);
	add_rules(&builder, policy);
	write_image(&builder, argv[1]);
	return EXIT_SUCCESS;
}
