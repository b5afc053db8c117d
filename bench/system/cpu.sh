#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Compresses bash, and expands it again.
set -eu
gzip -c /bin/bash >/tmp/bench.gz
gunzip /tmp/bench.gz
cmp /tmp/bench /bin/bash
rm /tmp/bench
