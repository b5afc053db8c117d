// SPDX-License-Identifier: BSD-3-Clause
/*
 * compare IMAGE BINARY SEED COUNT [list]
 * Puts the same queries to the engine and to libsepol, and stops at the first difference. Prints
 * how many turned on each feature, as JSON, or with `list` the queries themselves.
 */
#include "engine_rules.h"
#include "oracle.h"
#include "sample.h"

#define TALLIES(X)     \
	X(queries)     \
	X(allowed)     \
	X(constrained) \
	X(bounded)     \
	X(permissive)  \
	X(audited) X(ioctls) X(labels) X(new_types) X(named) X(relabels_denied) X(invalid_contexts)
#define DECLARE(name) unsigned long name;
#define PRINT(name) printf("\"" #name "\": %lu, ", tally.name);

#define SAME(ours, theirs)            \
	((ours) == (theirs) ? (void)0 \
			    : differ(#ours, (unsigned long)(ours), (unsigned long)(theirs)))

struct party {
	uint32_t type; /* libsepol's number */
	sepol_security_id_t sid;
	struct context context;
	char text[SAMPLE_TEXT_MAX];
};

static struct {
	TALLIES(DECLARE)
} tally;
static struct policy engine;
static struct party source, target;
static struct sample query;

static _Noreturn void differ(const char *what, unsigned long ours, unsigned long theirs)
{
	errx(1, "query %lu, %s %s %s '%s': %s is %#lx, and libsepol has %#lx", tally.queries,
	     source.text, target.text, reference.p_class_val_to_name[query.class - 1],
	     query.object_name, what, ours, theirs);
}

/* libsepol reads our text, since its own drops a gap after a run that ends a 64-bit word. */
static void compare_text(const struct context *context, sepol_security_id_t sid)
{
	char text[CONTEXT_TEXT_MAX + 1];
	size_t length = context_format(&engine, context, text, CONTEXT_TEXT_MAX);
	sepol_security_id_t sid_of_our_text = 0;

	text[length] = 0;
	if (sepol_context_to_sid(text, length, &sid_of_our_text) != 0 || sid_of_our_text != sid)
		warnx("the engine has %s", text);
	SAME(sid_of_our_text, sid);
}

static void choose(struct party *party, uint32_t type, bool subject)
{
	party->type = type;
	for (;; tally.invalid_contexts++) {
		sample_context(type, subject, party->text);

		size_t length = strlen(party->text);
		bool valid = sepol_context_to_sid(party->text, length, &party->sid) == 0;

		SAME(context_parse(&engine, party->text, length, &party->context), valid);
		if (valid)
			break;
	}
	compare_text(&party->context, party->sid);
}

/* Which steps took away what the rules granted. The answer itself is already known to be right. */
static void tally_denials(uint32_t allowed)
{
	uint32_t from = source.context.type;
	uint32_t to = target.context.type;
	struct parties parties = {.contexts = {&source.context, &target.context},
				  .types = {from, to}};
	uint32_t granted = rules_allow(&engine, from, to, query.class);
	uint32_t kept = constraints_allow(&engine, &parties, query.class, granted);

	tally.constrained += kept != granted;
	tally.bounded += allowed != kept;
}

static void compare_access(const struct decision *ours)
{
	struct sepol_av_decision theirs = oracle_decide(source.sid, target.sid, query.class);

	SAME(ours->allowed, theirs.allowed);
	SAME(ours->auditallow, theirs.auditallow);
	SAME(ours->auditdeny, theirs.auditdeny);
	SAME(ours->permissive, ebitmap_get_bit(&reference.permissive_map, source.type));
	tally_denials(ours->allowed);
	tally.allowed += ours->allowed != 0;
	tally.audited += ours->auditallow || ~ours->auditdeny;
	tally.permissive += ours->permissive;
}

/* libsepol stores ioctl rules but does not decide by them, so these read its table. */
struct commands {
	bool any;
	uint32_t drivers[8];
	struct ioctl_decision of_driver[256];
};

static void add_commands(struct commands *sum, const struct avtab_node *node)
{
	const avtab_extended_perms_t *xperms = node->datum.xperms;
	bool whole = xperms->specified == AVTAB_XPERMS_IOCTLDRIVER;
	int kind = __builtin_ctz(node->key.specified / AVTAB_XPERMS_ALLOWED);

	if (!sum->any)
		*sum = (struct commands){.any = true};
	for (uint32_t driver = 0; driver < 256; driver++) {
		if (whole ? !xperm_test(driver, xperms->perms) : driver != xperms->driver)
			continue;
		xperm_set(driver, sum->drivers);
		sum->of_driver[driver].used |= 1U << kind;
		for (size_t i = 0; i < 8; i++)
			sum->of_driver[driver].commands[kind][i] |= whole ? ~0U : xperms->perms[i];
	}
}

static void compare_ioctls(const struct decision *ours)
{
	static struct commands theirs;
	ebitmap_node_t *source_node, *target_node;
	unsigned int from, to;

	theirs.any = false;
	ebitmap_for_each_positive_bit(&reference.type_attr_map[source.type - 1], source_node,
				      from) {
		ebitmap_for_each_positive_bit(&reference.type_attr_map[target.type - 1],
					      target_node, to) {
			avtab_key_t key = {from + 1, to + 1, query.class, AVTAB_XPERMS};

			for (avtab_ptr_t node = avtab_search_node(&reference.te_avtab, &key); node;
			     node = avtab_search_node_next(node, AVTAB_XPERMS))
				add_commands(&theirs, node);
		}
	}
	SAME(ours->has_ioctls, theirs.any);
	if (!theirs.any)
		return;
	tally.ioctls++;
	SAME(memcmp(ours->drivers, theirs.drivers, sizeof(theirs.drivers)), 0);
	for (uint32_t driver = 0; driver < 256; driver++) {
		struct ioctl_decision commands;

		if (!chance(theirs.of_driver[driver].used ? 50 : 1))
			continue;
		policy_decide_ioctls(&engine, &source.context, &target.context, query.class,
				     (uint8_t)driver, &commands);
		SAME(memcmp(&commands, &theirs.of_driver[driver], sizeof(commands)), 0);
	}
}

/* libsepol labels as Linux did before these features. The guest's kernel is their oracle. */
static bool libsepol_can_label(void)
{
	const class_datum_t *class = reference.class_val_to_struct[query.class - 1];

	for (const role_trans_t *rule = reference.role_tr; rule; rule = rule->next) {
		if (rule->type == target.type && rule->tclass != reference.process_class)
			return false;
	}
	return !class->default_user && !class->default_role && !class->default_type &&
	       !strstr(reference.p_class_val_to_name[query.class - 1], "socket");
}

static void compare_label(enum rule_kind kind, typeof(sepol_transition_sid) *compute)
{
	struct context ours;
	sepol_security_id_t theirs;
	bool valid = compute(source.sid, target.sid, query.class, &theirs) == 0;

	SAME(policy_new_context(&engine, kind, &source.context, &target.context, query.class, "", 0,
				&ours),
	     valid);
	if (valid)
		compare_text(&ours, theirs);
	tally.labels += valid;
	tally.new_types += ours.type != source.context.type && ours.type != target.context.type;
}

static void compare_named(void)
{
	filename_trans_key_t key = {target.type, query.class, (char *)query.object_name};
	const filename_trans_datum_t *rule = hashtab_search(reference.filename_trans, (char *)&key);
	struct context named, expected;
	char text[SAMPLE_TEXT_MAX];

	while (rule && !ebitmap_get_bit(&rule->stypes, source.type - 1))
		rule = rule->next;

	bool valid = policy_new_context(&engine, RULE_TRANSITION, &source.context, &target.context,
					query.class, "", 0, &expected);

	if (rule) {
		struct context typed;

		do
			sample_context(rule->otype, false, text);
		while (!context_parse(&engine, text, strlen(text), &typed));
		expected.type = typed.type;
		valid = context_is_valid(&engine, &expected);
		SAME(policy_name_matters(&engine, &source.context, &target.context, query.class),
		     true);
		tally.named++;
	}
	SAME(policy_new_context(&engine, RULE_TRANSITION, &source.context, &target.context,
				query.class, query.object_name, strlen(query.object_name), &named),
	     valid);
	SAME(memcmp(&named, &expected, sizeof(named)), 0);
}

static void compare_relabel(void)
{
	struct party task;
	char *reason = NULL;

	choose(&task, sample_query().source, true);

	bool allowed = sepol_validate_transition_reason_buffer(source.sid, target.sid, task.sid,
							       query.class, &reason, 0) == 0;

	free(reason);
	SAME(policy_may_relabel(&engine, &source.context, &target.context, &task.context,
				query.class),
	     allowed);
	tally.relabels_denied += !allowed;
}

static void compare_one(void)
{
	struct decision ours;

	REQUIRE(sepol_sidtab_init(&sids) == 0);
	query = sample_query();
	choose(&source, query.source, chance(90));
	choose(&target, query.target, chance(60));
	policy_decide(&engine, &source.context, &target.context, query.class, &ours);
	compare_access(&ours);
	compare_ioctls(&ours);
	if (libsepol_can_label()) {
		compare_label(RULE_TRANSITION, sepol_transition_sid);
		compare_label(RULE_MEMBER, sepol_member_sid);
		compare_label(RULE_CHANGE, sepol_change_sid);
	}
	if (*query.object_name)
		compare_named();
	if (reference.class_val_to_struct[query.class - 1]->validatetrans)
		compare_relabel();
	sepol_sidtab_destroy(&sids);
}

int main(int argc, char **argv)
{
	static struct file image;

	REQUIRE(argc >= 5);
	image = read_whole(argv[1]);
	REQUIRE(policy_open(&engine, image.bytes, image.size, NULL, 0) == POLICY_OK);
	oracle_load(argv[2]);
	srand48(strtol(argv[3], NULL, 10));
	sample_init(&reference);
	for (; tally.queries < strtoul(argv[4], NULL, 10); tally.queries++) {
		compare_one();
		if (argc > 5)
			printf("%s %s %s %s\n", source.text, target.text,
			       reference.p_class_val_to_name[query.class - 1], query.object_name);
	}
	if (argc == 5) {
		printf("{");
		TALLIES(PRINT)
		printf("\"types\": %u}\n", reference.p_types.nprim);
	}
	return 0;
}
