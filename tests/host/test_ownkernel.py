# SPDX-License-Identifier: BSD-3-Clause
"""Which stock kernel an owner's kernel is held against."""

import pytest

from keel import ownkernel
from keel.errors import KeelError
from keel.kernel import TEST_MODULE, built_with
from keel.options import BootOptions


def image(path, release):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\0Linux version %s (%s)\0Linux version " + release + b" (me@here) #1\n\0")
    return path


def test_the_release_is_read_from_the_banner(tmp_path):
    own = image(tmp_path / "Image", b"4.9.229-perf+")
    assert (ownkernel.release(own), ownkernel.series(own)) == ("4.9.229-perf+", "4.9")
    with pytest.raises(KeelError, match="names no Linux release"):
        ownkernel.release(image(own, b""))


def test_the_baseline_is_the_stock_kernel_of_the_same_series(tmp_path):
    own, stock = (image(tmp_path / name, b"4.9.229") for name in "ab")
    baseline = ownkernel.as_stock(BootOptions(kernel=own, stock_kernel=stock))
    assert (baseline.mode, baseline.kernel) == ("off", stock)
    assert ownkernel.as_stock(BootOptions(mode="off", kernel=own)).kernel == own
    assert ownkernel.as_stock(BootOptions(kernel=image(own, b"6.1.9"))).kernel is None


@pytest.mark.parametrize("given", ["kernel", "stock_kernel"])
def test_kernels_of_two_series_are_not_compared(tmp_path, given):
    options = BootOptions(**{given: image(tmp_path / "Image", b"4.9.229")})
    with pytest.raises(KeelError, match="cannot be held against"):
        ownkernel.as_stock(options)


@pytest.mark.parametrize("place", [TEST_MODULE, f"arch/arm64/boot/{TEST_MODULE.name}"])
def test_the_selftests_module_is_found_near_the_kernel(tmp_path, place):
    kernel = image(tmp_path / "arch/arm64/boot/Image", b"4.9.1")
    assert built_with(kernel, TEST_MODULE) is None
    assert image(tmp_path / place, b"") == built_with(kernel, TEST_MODULE)


def test_the_benchmark_wants_both_kernels(keel, tmp_path):
    result = keel("bench", "--kernel", image(tmp_path / "Image", b"4.9.229"))
    assert b"give both --kernel and --stock-kernel" in result.stderr
