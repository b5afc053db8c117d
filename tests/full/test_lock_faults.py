# SPDX-License-Identifier: BSD-3-Clause
"""The test on threads must reach every lock of the core: with any one weakened, it finds a race."""

import pytest

from host import test_monitor


@pytest.mark.parametrize(
    ("name", "release", "weakened"),
    [
        ("table.c", "frame_unlock(word,", "STORE(word,"),
        ("pool.c", "frame_unlock(", "STORE("),
        ("space.c", "STORE_RELEASE(", "STORE("),
        ("log.c", "spin_unlock(&log_lock)", "STORE(&log_lock, 0)"),
        ("optee.c", "STORE_RELEASE(", "STORE("),
    ],
    ids=["tables", "pool", "spaces", "log", "mediator"],
)
def test_a_lock_that_orders_nothing_is_noticed(name, release, weakened, tmp_path):
    source = (test_monitor.MONITOR / "core" / name).read_text()
    assert release in source
    (tmp_path / name).write_text(source.replace(release, weakened))
    runner = test_monitor.build_for_threads(tmp_path, tmp_path / name)
    with pytest.raises(pytest.fail.Exception, match="ThreadSanitizer: data race"):
        test_monitor.run(
            "env", "TSAN_OPTIONS=halt_on_error=1", runner, "hostile_cpus_keep_the_rules_by_turns"
        )
