// SPDX-License-Identifier: BSD-3-Clause
/* Policies as libsepol compiles, reads and writes them. It reports details on stderr. */
#include "compiler.h"

#include <sys/time.h>

#include <sepol/cil/cil.h>

#define READ_SIZE 65536
#define READ_BYTES_A_SECOND 200000 /* about a hundredth of libsepol's speed */

struct buffer read_file(const char *path)
{
	struct buffer buffer = {0};
	FILE *file = fopen(path, "rb");
	size_t size = 0;

	while (file && !feof(file) && !ferror(file)) {
		buffer_at(&buffer, size + READ_SIZE, 1);
		size += fread(buffer.bytes + size, 1, READ_SIZE, file);
	}
	if (!file || ferror(file) || fclose(file) != 0)
		fail("check the path", "cannot read %s: %s", path, strerror(errno));
	buffer.size = size;
	return buffer;
}

/* The oldest format that loses nothing, since Linux 4.9 reads none after 30. */
static unsigned int oldest_version(const policydb_t *policy)
{
	for (uint32_t i = 0; i < policy->p_classes.nprim; i++) {
		if (policy->class_val_to_struct[i]->default_range == DEFAULT_GLBLUB)
			return POLICYDB_VERSION_GLBLUB;
	}
	if (policy->ocontexts[OCON_IBPKEY] || policy->ocontexts[OCON_IBENDPORT])
		return POLICYDB_VERSION_INFINIBAND;
	return POLICYDB_VERSION_XPERMS_IOCTL;
}

struct buffer compile_cil(const struct source *sources, size_t count, bool check_neverallow)
{
	sepol_policydb_t *compiled = NULL;
	cil_db_t *db = NULL;

	/* As Android's build and its init do: vendor files repeat the platform's declarations. */
	cil_db_init(&db);
	cil_set_multiple_decls(db, true);
	cil_set_attrs_expand_generated(db, true);
	cil_set_disable_neverallow(db, !check_neverallow);
	for (size_t i = 0; i < count; i++) {
		if (cil_add_file(db, sources[i].name, sources[i].text.bytes, sources[i].text.size))
			fail("correct it; `checkpolicy -C` turns a policy.conf into CIL",
			     "%s is not valid CIL", sources[i].name);
	}
	if (cil_compile(db) != 0 || cil_build_policydb(db, &compiled) != 0)
		fail("correct it, and give all of the policy's files together",
		     "the policy does not compile");
	cil_db_destroy(&db);
	compiled->p.policyvers = oldest_version(&compiled->p);

	struct buffer binary = write_binary(&compiled->p);

	sepol_policydb_free(compiled);
	return binary;
}

/* Ends the program after that much processor time. 0 removes the limit. */
static void limit_time(size_t seconds)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = (time_t)seconds}, NULL);
}

policydb_t *read_binary(struct buffer binary)
{
	sepol_policydb_t *read;
	policy_file_t file;

	policy_file_init(&file);
	file.type = PF_USE_MEMORY;
	file.data = binary.bytes;
	file.len = binary.size;
	/* One damaged count can keep libsepol busy for hours. */
	limit_time(1 + binary.size / READ_BYTES_A_SECOND);
	if (sepol_policydb_create(&read) != 0 || policydb_read(&read->p, &file, 0) != 0)
		fail("give a whole kernel policy, or the CIL that it came from",
		     "the binary policy is truncated or malformed");
	limit_time(0);
	if (read->p.target_platform != SEPOL_TARGET_SELINUX)
		fail("give a policy for Linux", "the binary policy is for Xen");
	return &read->p;
}

struct buffer write_binary(policydb_t *policy)
{
	struct buffer binary = {0};
	policy_file_t file;

	policy_file_init(&file);
	file.type = PF_USE_STDIO;
	file.fp = open_memstream(&binary.bytes, &binary.size);
	if (!file.fp || policydb_write(policy, &file) != 0 || fclose(file.fp) != 0)
		fail("correct the policy", "libsepol cannot write the policy");
	binary.capacity = binary.size;
	return binary;
}

void set_boolean(policydb_t *policy, const char *name, bool value)
{
	cond_bool_datum_t *boolean = hashtab_search(policy->p_bools.table, name);

	if (!boolean)
		fail("`keel policy compile --json` lists the booleans",
		     "the policy has no boolean %s", name);
	boolean->state = value;
	if (evaluate_conds(policy) != 0)
		fail("correct the policy", "a condition is malformed");
}
