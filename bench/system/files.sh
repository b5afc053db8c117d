#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Archives Python's library, unpacks it, lists it and removes it.
set -eu
mkdir /tmp/bench
cd /tmp/bench
tar -cf library.tar -C /usr/lib python3.11
tar -xf library.tar
[ "$(find python3.11 -type f | wc -l)" = "$(find /usr/lib/python3.11 -type f | wc -l)" ]
cmp python3.11/os.py /usr/lib/python3.11/os.py
rm -r /tmp/bench
