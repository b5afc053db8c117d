# SPDX-License-Identifier: BSD-3-Clause
"""The systems that a benchmark sets side by side."""

from dataclasses import dataclass, replace

from keel.architecture import ARM64
from keel.board import load_board
from keel.errors import KeelError, quote_tail
from keel.guest import run_guest
from keel.options import HYPERVISORS, BootOptions

STOCK = "stock"

# What a guest can run, and what it then prints, only if that hypervisor is under it.
_EVIDENCE = {
    "xen": (("ls", "/sys/firmware/devicetree/base"), b"sbsa-uart@22000000"),  # Xen emulates it
    "pkvm": (("dmesg",), b"Protected nVHE mode initialized successfully"),
}


@dataclass(frozen=True)
class System:
    name: str
    title: str
    mode: str = "off"
    under: str | None = None
    unbatched: bool = False

    @property
    def monitored(self) -> bool:
        return self.mode != "off"

    def why_not(self, common: BootOptions) -> str | None:
        """Why this system cannot join a run with these options."""
        board = load_board(common.board)
        if self.monitored and self.mode not in board.modes:
            return f"{board.name} does not run in {self.mode} mode"
        if self.under and board.architecture is not ARM64:
            return f"{HYPERVISORS[self.under]} runs only on arm64"
        if self.under and not board.firmware:
            return f"{HYPERVISORS[self.under]} does not run on {board.name}"
        if common.kernel and (self.unbatched or self.under == "pkvm"):
            return "it needs a kernel that Keel builds"
        return None

    def options(self, common: BootOptions) -> BootOptions:
        """`common` holds what every system shares, and both of an owner's kernels."""
        return replace(
            common,
            mode=self.mode,
            under=self.under,
            unbatched=self.unbatched,
            kernel=common.kernel if self.monitored else common.stock_kernel,
        )

    def confirm(self, common: BootOptions) -> None:
        """Boots once to see that the hypervisor is there. A monitor shows itself in every run."""
        if not self.under:
            return
        command, evidence = _EVIDENCE[self.under]
        result = run_guest(self.options(common), command)
        if evidence not in result.stdout:
            raise KeelError(
                f"the guest finds no {HYPERVISORS[self.under]} under it"
                + quote_tail((result.stdout + result.stderr).decode(errors="replace")),
                f"leave {self.name} out of the run",
            )


SYSTEMS = {
    system.name: system
    for system in (
        System(STOCK, "the stock kernel"),
        System("el2", "Keel el2", "el2"),
        System("el1", "Keel el1", "el1"),
        System("skee", "Keel el1, an entry and a flush for each update", "el1", unbatched=True),
        System("xen", "the stock kernel under Xen", under="xen"),
        System("pkvm", "the stock kernel under pKVM", under="pkvm"),
    )
}
