// SPDX-License-Identifier: BSD-3-Clause
/*
 * libsepol alone, with none of Keel's code.
 *   reference compile BINARY FILE...   as `secilc -m -N`
 *   reference to-cil PACKAGE           prints a .pp file as CIL
 *   reference query BINARY             as `keel policy query`
 */
#include <string.h>

#include <sepol/cil/cil.h>
#include <sepol/module.h>
#include <sepol/module_to_cil.h>

#include "oracle.h"

static void compile(const char *output, char **paths)
{
	sepol_policydb_t *policy;
	sepol_policy_file_t *file;
	cil_db_t *db = NULL;
	FILE *stream = fopen(output, "wb");

	cil_db_init(&db);
	cil_set_multiple_decls(db, 1);
	cil_set_disable_neverallow(db, 1);
	for (; *paths; paths++) {
		struct file source = read_whole(*paths);

		REQUIRE(cil_add_file(db, *paths, source.bytes, source.size) == 0);
		free(source.bytes);
	}
	REQUIRE(cil_compile(db) == 0 && cil_build_policydb(db, &policy) == 0);
	REQUIRE(stream && sepol_policy_file_create(&file) == 0);
	sepol_policy_file_set_fp(file, stream);
	REQUIRE(sepol_policydb_write(policy, file) == 0 && fclose(stream) == 0);
}

static void to_cil(const char *path)
{
	struct sepol_module_package *package;

	REQUIRE(sepol_ppfile_to_module_package(fopen(path, "rb"), &package) == 0);
	REQUIRE(sepol_module_package_to_cil(stdout, package) == 0);
}

static void query(const char *path)
{
	char source[1024], target[1024], class_name[1024];

	oracle_load(path);
	REQUIRE(sepol_sidtab_init(&sids) == 0);
	while (scanf("%1023s %1023s %1023s", source, target, class_name) == 3) {
		sepol_security_id_t from, to;
		sepol_security_class_t class;
		struct sepol_av_decision decision;

		REQUIRE(sepol_context_to_sid(source, strlen(source), &from) == 0);
		REQUIRE(sepol_context_to_sid(target, strlen(target), &to) == 0);
		REQUIRE(sepol_string_to_security_class(class_name, &class) == 0);
		decision = oracle_decide(from, to, class);
		puts(decision.allowed ? sepol_av_perm_to_string(class, decision.allowed) : "");
	}
}

int main(int argc, char **argv)
{
	REQUIRE(argc >= 3);
	if (!strcmp(argv[1], "compile"))
		compile(argv[2], argv + 3);
	else if (!strcmp(argv[1], "to-cil"))
		to_cil(argv[2]);
	else
		query(argv[2]);
	return 0;
}
