#!/usr/bin/python3
# SPDX-License-Identifier: BSD-3-Clause
"""A small tool's usual imports, two of them compiled. It answers JSON with its `say`."""

import argparse
import json
import logging
import sqlite3
import sys

argparse.ArgumentParser().parse_args()
logging.getLogger().debug("SQLite %s", sqlite3.sqlite_version)
for request in sys.stdin:
    print(json.loads(request)["say"], flush=True)
