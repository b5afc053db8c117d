# SPDX-License-Identifier: BSD-3-Clause
AC_INIT([bank], [1])
AC_PROG_CC
AC_CHECK_TOOL([AR], [ar])
AC_CHECK_FUNC([write], [], [AC_MSG_ERROR([write is missing])])
AC_CHECK_FUNC([no_such_function], [AC_MSG_ERROR([any function is found])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
