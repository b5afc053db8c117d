/* SPDX-License-Identifier: BSD-3-Clause */
/* All of Lua's annotations. Its own Makefile builds it, unedited, with -include levels.h. */
#define FILES static __attribute__((unused, trellis_level(1)))
#define SYSTEM static __attribute__((unused, trellis_level(2)))

struct lua_State;

FILES int io_open(struct lua_State *);
FILES void opencheck(struct lua_State *, const char *, const char *);
FILES int os_remove(struct lua_State *);
FILES int os_rename(struct lua_State *);

SYSTEM int io_popen(struct lua_State *);
SYSTEM int os_execute(struct lua_State *);
SYSTEM int lookforfunc(struct lua_State *, const char *, const char *);

#undef FILES
#undef SYSTEM
