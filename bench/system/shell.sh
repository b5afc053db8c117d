#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Short pipelines, as a configure script or an init script runs them.
set -eu
for number in $(seq 50); do
	name=$(echo "/usr/lib/item$number.so" | sed 's,.*/,,' | tr '[:lower:]' '[:upper:]')
	[ "$name" = "ITEM$number.SO" ]
done
