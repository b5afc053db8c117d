#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Fills an indexed table in a file, changes it in several transactions, and queries it.
set -eu
answer=$(sqlite3 -bail /tmp/bench.db "
	create table item(id integer primary key, kind integer, name text, body blob);
	create index by_name on item(name);
	insert into item select value, value % 50, 'item ' || (value * 7919 % 4000), zeroblob(400)
		from generate_series(1, 4000);
	update item set kind = kind + 50 where id % 2 = 0;
	delete from item where id % 4 = 0;
	vacuum;
	select count(*), count(distinct a.kind) from item a join item b on a.name = b.name;")
rm /tmp/bench.db
[ "$answer" = '3000|50' ]
