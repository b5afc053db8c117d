# SPDX-License-Identifier: BSD-3-Clause
"""Every proof holds, and notices its seeded faults."""

import pytest

from keel.audit import proofs
from proofs import runner


@pytest.mark.parametrize("job", list(runner.jobs(proofs.load().proofs)), ids=str)
def test_proof(job):
    assert runner.run(job)["result"]
