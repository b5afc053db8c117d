# SPDX-License-Identifier: BSD-3-Clause
"""Where the keel command starts. A compiler is run for every file, so it loads no other command."""

import sys


def main() -> int:
    language, arguments = "".join(sys.argv[1:2]), sys.argv[2:]
    if language in ("cc", "c++") and arguments not in (["--help"], ["-h"]):
        from keel.trellis import driver

        return driver.main(language, arguments)
    from keel import cli

    return cli.main()


if __name__ == "__main__":
    sys.path[0] = sys.path[0].rpartition("/")[0]
    sys.exit(main())
