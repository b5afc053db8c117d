// SPDX-License-Identifier: BSD-3-Clause
/* keelctl caps */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <keel/vault.h>

#include "../module/memory.h"
#include "grants.h"
#include "json.h"
#include "keelctl.h"
#include "state.h"

static const char *holder_name(const struct grant *grant)
{
	return grant->released ? "released" : process_name(grant->holder_pid);
}

static const char *service_name(const struct grant *grant)
{
	return grant->service ? grant->service->name : process_name(grant->service_pid);
}

static const char *terms_text(const struct grant *grant)
{
	const char *text = grant->rights ? "" : "no rights";

	for (unsigned int bit = 0; bit < RIGHTS_MAX; bit++)
		if (grant->rights >> bit & 1)
			text = format_text("%s%s%s", text, *text ? " " : "",
					   right_name(grant, bit));
	if (grant->rights == UINT32_MAX)
		text = "every right";
	if (*grant->uri)
		text = format_text("%s %s %s", text, grant->flags & KEEL_PREFIX ? "under" : "on",
				   grant->uri);
	if (grant->left_ms)
		text = format_text("%s, for %" PRIu64 " ms", text, grant->left_ms);
	return format_text("%s%s%s", text, grant->flags & KEEL_SAME_APP ? ", same app only" : "",
			   grant->flags & KEEL_NO_DELEGATION ? ", no delegation" : "");
}

static bool is_child(const struct grants *grants, size_t index, const struct grant *like,
		     uint64_t parent)
{
	return index < grants->count && grants->at[index].parent == parent &&
	       same_object(&grants->at[index], like);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than KEEL_DEPTH_MAX */
static void show_children(const struct grants *grants, const struct grant *like, uint64_t parent,
			  const char *indent)
{
	for (size_t i = first_child(grants, like, parent); is_child(grants, i, like, parent); i++) {
		const struct grant *grant = &grants->at[i];
		bool last = !is_child(grants, i + 1, like, parent);

		printf("%s%s %s [%u] %s: %s\n", indent, last ? "`-" : "|-", holder_name(grant),
		       grant->holder_pid, grant->holder_context, terms_text(grant));
		show_children(grants, like, grant->id,
			      format_text("%s%s", indent, last ? "   " : "|  "));
	}
}

static bool starts_object(const struct grants *grants, size_t index)
{
	return index == 0 || !same_object(&grants->at[index - 1], &grants->at[index]);
}

static void show_tree(const struct grants *grants)
{
	if (!grants->count)
		puts("No process holds any rights.");
	for (size_t i = 0; i < grants->count; i++) {
		const struct grant *grant = &grants->at[i];

		if (!starts_object(grants, i))
			continue;
		printf("%s [%u] %s, from the context manager\n", service_name(grant),
		       grant->service_pid, grant->label);
		show_children(grants, grant, 0, "");
	}
}

/* Graphviz reads backslashes and HTML's entities in a label. */
static void show_label(const char *text)
{
	fputs("label=\"", stdout);
	for (; *text; text++) {
		if (*text == '\n')
			fputs("\\n", stdout);
		else if (*text == '&')
			fputs("&amp;", stdout);
		else
			printf("%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
	}
	fputs("\"];\n", stdout);
}

static void show_graph(const struct grants *grants)
{
	size_t object = 0;

	puts("digraph caps {\n\trankdir=LR;");
	for (size_t i = 0; i < grants->count; i++) {
		const struct grant *grant = &grants->at[i];

		if (starts_object(grants, i)) {
			printf("\tobject%zu [shape=box, ", ++object);
			show_label(format_text("%s [%u]\n%s", service_name(grant),
					       grant->service_pid, grant->label));
		}
		printf("\tgrant%" PRIx64 " [%s", grant->id,
		       grant->released ? "style=dashed, " : "");
		show_label(format_text("%s [%u]\n%s", holder_name(grant), grant->holder_pid,
				       grant->holder_context));
		if (grant->parent)
			printf("\tgrant%" PRIx64, grant->parent);
		else
			printf("\tobject%zu", object);
		printf(" -> grant%" PRIx64 " [", grant->id);
		show_label(terms_text(grant));
	}
	puts("}");
}

/* As text, since a JSON number may not hold 64 bits. */
static const char *hex(uint64_t number)
{
	return format_text("0x%" PRIx64, number);
}

static void grant_as_json(const struct grant *grant)
{
	json_open(NULL, '{');
	json_text("grant", hex(grant->id));
	json_text("parent", grant->parent ? hex(grant->parent) : NULL);
	json_text("service", service_name(grant));
	json_number("service_pid", grant->service_pid);
	json_text("label", grant->label);
	json_text("object", hex(grant->object));
	json_text("holder", grant->released ? NULL : holder_name(grant));
	json_number("holder_pid", grant->holder_pid);
	json_text("holder_context", grant->holder_context);
	json_number("handle", grant->handle);
	json_flag("released", grant->released);
	json_number("mask", grant->rights);
	json_open("rights", '[');
	for (unsigned int bit = 0; bit < RIGHTS_MAX; bit++)
		if (grant->rights >> bit & 1)
			json_text(NULL, right_name(grant, bit));
	json_close(']');
	json_text("uri", *grant->uri ? grant->uri : NULL);
	json_flag("prefix", *grant->uri && grant->flags & KEEL_PREFIX);
	json_flag("no_delegation", grant->flags & KEEL_NO_DELEGATION);
	json_flag("same_app", grant->flags & KEEL_SAME_APP);
	json_number("left_ms", grant->left_ms);
	json_close('}');
}

static void show_json(const struct grants *grants)
{
	json_begin_report(1);
	json_open("grants", '[');
	for (size_t i = 0; i < grants->count; i++)
		grant_as_json(&grants->at[i]);
	json_close(']');
	json_end_report();
}

/* Rights only shrink on the way down, so none of these has a child that stays. */
static void drop_empty(struct grants *grants)
{
	size_t kept = 0;

	for (size_t i = 0; i < grants->count; i++)
		if (grants->at[i].rights)
			grants->at[kept++] = grants->at[i];
	grants->count = kept;
}

static enum exit_status run(const struct request *request)
{
	static struct state state;
	bool all = false, dot = false;

	for (int i = 0; i < request->count; i++) {
		if (strcmp(request->words[i], "--all") == 0)
			all = true;
		else if (strcmp(request->words[i], "--dot") == 0 && !request->json)
			dot = true;
		else
			fail("give it --all, and one of --dot and --json",
			     "caps does not take '%s'", request->words[i]);
	}
	state_require(&state);

	struct grants grants = grants_read();

	if (!all)
		drop_empty(&grants);
	if (request->json)
		show_json(&grants);
	else if (dot)
		show_graph(&grants);
	else
		show_tree(&grants);
	free(grants.at);
	return EXIT_FINE;
}

const struct command caps_command = {
	.name = "caps",
	.operands = "[--dot] [--all]",
	.summary = "who holds which rights, and from whom",
	.help = "Shows a tree for each Binder object: the context manager's grants, and below "
		"each\n"
		"what its holder has lent. Needs root.\n\n"
		"  --dot  write a graph for Graphviz\n"
		"  --all  include the grants that have no rights\n",
	.run = run,
};
