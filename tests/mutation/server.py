# SPDX-License-Identifier: BSD-3-Clause
"""A pytest plugin that sets up one module's fixtures, then runs its tests on request.

Each run is a fork, so a crash ends only that run. cases.py holds the other end of standard input.
"""

import os
import resource
import traceback
from multiprocessing.connection import Connection

import pytest
from _pytest.runner import runtestprotocol

PASSED, FAILED, SKIPPED = range(3)


def _prepare(item):
    """Leaves the module's fixtures made, and with them its builds."""
    item.config.option.setuponly = True
    for report in runtestprotocol(item, log=False, nextitem=item.parent):
        if report.failed:
            pytest.exit(report.longreprtext)
    item._initrequest()


def _outcome(item, explain):
    try:
        item.ihook.pytest_runtest_setup(item=item)
        item.ihook.pytest_runtest_call(item=item)
    except pytest.skip.Exception:
        return SKIPPED
    except BaseException:
        if explain:
            traceback.print_exc()
        return FAILED
    return PASSED


def _run(item, seconds):
    """The limit is of CPU time, so that a busy host catches no mutant."""
    child = os.fork()
    if child == 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if seconds:
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        os._exit(_outcome(item, explain=not seconds))
    _, status, usage = os.wait4(child, 0)
    return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime


def pytest_runtestloop(session):
    assert not session.testsfailed, "the tests could not be collected"
    requests = Connection(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    items = {item.name: item for item in session.items}
    for item in items.values():
        _prepare(item)
    requests.send(list(items))
    while request := requests.recv():
        name, seconds = request
        requests.send(_run(items[name], seconds))
    return True
