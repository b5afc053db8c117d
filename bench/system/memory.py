#!/usr/bin/python3
# SPDX-License-Identifier: BSD-3-Clause
"""Fills a heap with small objects and large buffers, then gives it back, twice."""

import sys

RECORDS = 20_000
SIZE = 256

for _ in range(2):
    records = {number: number.to_bytes(4) * (SIZE // 4) for number in range(RECORDS)}
    joined = bytearray()
    for record in records.values():
        joined += record
    copies = [bytes(joined) for _ in range(4)]
    if any(len(copy) != RECORDS * SIZE or copy[-SIZE:] != records[RECORDS - 1] for copy in copies):
        sys.exit("a copy differs")
    del records, joined, copies
