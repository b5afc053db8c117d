# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Lets a test's steps talk to running probes.

declare -A to from

# start NAME COMMAND...
start() {
	local name=$1 input output
	shift
	exec {input}<> <(:)
	exec {output}< <("$@" <&"$input" 2>&1)
	to[$name]=$input
	from[$name]=$output
}

# ask NAME WORD...
ask() {
	local name=$1 line
	shift
	echo "$*" >&"${to[$name]}"
	read -r -t 120 line <&"${from[$name]}" || line='no answer'
	echo "$line"
}
