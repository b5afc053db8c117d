# SPDX-License-Identifier: BSD-3-Clause
"""What keel cc infers, lays out and refuses. Nothing is booted, but the plugin has to be built."""

import json
import struct
import subprocess
from pathlib import Path

import pytest

from keel.architecture import ARM64, ARMV7
from keel.paths import SOURCE_ROOT
from keel.trellis import examples, layout
from keel.trellis.elf import Elf
from trellis import builds

PRELUDE = "#define L(n) __attribute__((trellis_level(n)))\n"
ORDER = f"-ftrellis-order={builds.HERE / 'levels'}"


@pytest.fixture
def cc(tmp_path, monkeypatch):
    """Runs keel cc in an empty folder. A keyword is a source file, with _ for its dot."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False, **sources):
        names = [name.replace("_", ".") for name in sources]
        for name, text in zip(names, sources.values(), strict=True):
            Path(name).write_text(PRELUDE + text + "\n")
        language = "c++" if any(name.endswith(".cpp") for name in names) else "cc"
        command = [SOURCE_ROOT / "keel", language, *names, *arguments]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert bool(result.returncode) == fails, result.stderr
        return result.stderr if fails else result.stdout

    return run


def by_name(report):
    return {symbol["name"]: symbol for symbol in json.loads(report)["symbols"]}


def level_at(elf, offset):
    for name, section in elf.sections.items():
        if name.startswith(".trellis.") and 0 <= offset - section.offset < section.size:
            return int(name.split(".")[2])
    return 0


def levels_holding(path, value):
    elf = Elf(path)
    offsets = [at for at in range(len(elf.image)) if elf.image.startswith(value, at)]
    return {level_at(elf, offset) for offset in offsets}


LIBRARY = """
#include <stdlib.h>
#include <stdio.h>
static int counter;
int shared(int), odd(int);
static int even(int n) { return n ? odd(n - 1) : counter++; }
int odd(int n) { return n ? even(n - 1) : 0; }
int shared(int n) { return even(n); }
static int by_size(const void *a, const void *b) { return a < b; }
static void at_exit(void) { puts("any level"); }
void sort(int *all) { qsort(all, 2, 4, by_size); atexit(at_exit); printf("only left\\n"); }
int everywhere(void) { return 1; }
void unused(void) { puts("nobody's"); }
"""
PROGRAM = """
enum { RIGHT = 3 };
int shared(int), everywhere(void);
void sort(int *);
static int counter;
L(2) int left(int *all) { sort(all); return shared(*all) + everywhere() + counter++; }
L(RIGHT) int right(int n) { return shared(n); }
int main(int n, char **words) { return left(&n) + right(n) + everywhere(); }
"""


@pytest.mark.parametrize("flags", ["-O0 -g", "-O2 -flto", "-Os --arch=armv7 -no-pie -save-temps"])
def test_inference_spans_files_and_does_not_depend_on_optimising(cc, flags):
    report = cc(ORDER, *flags.split(), "-ftrellis-report", "--json", a_c=PROGRAM, b_c=LIBRARY)
    symbols = [each for each in json.loads(report)["symbols"] if each["kind"] != "constant"]
    assert {(each["file"][0], each["name"]): each["level"] for each in symbols} == {
        ("a", "main"): 0,
        ("a", "left"): 2,
        ("a", "right"): 3,
        ("a", "counter"): 2,
        ("b", "shared"): 1,
        ("b", "even"): 1,
        ("b", "odd"): 1,
        ("b", "counter"): 1,
        ("b", "sort"): 2,
        ("b", "by_size"): 2,
        ("b", "at_exit"): 0,
        ("b", "everywhere"): 0,
        ("b", "unused"): None,
    }
    assert by_name(report)["shared"]["reason"] == (
        "called by left at level 2 (left) and called by right at level 3 (right)"
    )
    assert "sort takes its address" in by_name(report)["at_exit"]["reason"]
    assert levels_holding("a.out", b"only left") == {2}
    assert levels_holding("a.out", b"any level") == {0}
    assert levels_holding("a.out", b"nobody's") == set()
    assert not any(name.endswith(".graph") for name in Elf("a.out").sections)


def test_the_optimiser_moves_no_secret_down(cc):
    # On ARMv7 without MOVW, a constant is a word among the code.
    source = """
    L(1) static const unsigned key = 0x31415926;
    L(2) static inline __attribute__((always_inline)) unsigned answer(void) { return 0x27182818; }
    static unsigned helper(unsigned n) { return n ^ key; }
    L(1) static unsigned sign(unsigned n) { return helper(n); }
    int main(int n, char **words) { return sign(n) ^ answer(); }
    """
    flags = ("-O3", "--arch=armv7", "-mno-movt")
    key, answer = (value.to_bytes(4, "little") for value in (0x31415926, 0x27182818))
    cc(*flags, a_c=source)
    assert (levels_holding("a.out", key), levels_holding("a.out", answer)) == ({1}, {2})
    elf = Elf("a.out")
    assert all(part.address % layout.PAGE == 0 for part in layout.segments(elf, 1))
    cc(*flags, "-fno-trellis", a_c=source)
    assert levels_holding("a.out", (0x31415926 ^ 0x27182818).to_bytes(4, "little")) == {0}


def test_arm64_pools_no_secret_at_level_0(cc):
    source = """
    L(1) static const double rate = 0.3719;
    L(1) static double taxed(double sum) { return sum * rate; }
    int main(int n, char **words) { return taxed(n); }
    """
    for flags, level in (((), 1), (("-fno-trellis",), 0)):
        cc("-O2", *flags, a_c=source)
        assert levels_holding("a.out", struct.pack("<d", 0.3719)) == {level}


def test_armv7_levels_share_no_veneer(cc):
    # The static C library is Thumb code, and this is ARM code.
    source = """
    int puts(const char *);
    L(1) int say(const char *text) { TAIL return puts(text); }
    int main(int n, char **words) { return say(*words); }
    """
    flags = ("-O2", "--arch=armv7", "-static")
    cc(*flags, "-DTAIL=", a_c=source)
    errors = cc(*flags, "-DTAIL=__attribute__((musttail))", a_c=source, fails=True)
    assert "a veneer, which other levels may use" in errors


def test_a_copy_without_the_tag_cannot_prevail(cc):
    inline = "L(1) inline int f() { return 1; }\n"
    cc("-c", "-fno-trellis", a_cpp=inline + "int g() { return f(); }")
    cc("-c", b_cpp=inline + "int main() { return f(); }")
    cc("b.o", "a.o")
    assert "the linker takes it from a.o" in cc("a.o", "b.o", fails=True)


MISTAKES = {
    "L(16) int a;": "level 16 is out of range: the levels are 0 to 15",
    "L(-1) int b;": "level -1 is out of range",
    "int n; L(n) int c;": "needs an integer constant",
    "L(1) int d; L(2) int d;": "tagged with two levels",
    "void e(void) { L(1) int local; }": "a local variable",
    "L(1) __thread int f;": "thread-local",
    "L(1) void g(int, ...);": "variable arguments",
    "struct h { L(1) int member; };": "for functions and global variables",
    'L(1) __attribute__((section("s"))) int i;': "cannot be used with section",
    "L(1) int main(void);": "main is at level 0",
    "L(2) extern int j; L(1) int k(void) { return j; }": "'k' is at level 1 but names 'j'",
    "L(2) int l; L(0) int *m = &l;": "'m' is at level 0 but names 'l'",
}


def test_what_one_file_shows_is_an_error_at_its_line(cc):
    errors = cc("-c", "-ferror-limit=0", a_c="\n".join(MISTAKES), fails=True).splitlines()
    for number, cause in enumerate(MISTAKES.values(), 2):
        assert any(line.startswith(f"a.c:{number}:") and cause in line for line in errors), cause


def test_the_order_sets_the_range_and_who_may_name_what(cc):
    source = "L(5) int a; L(2) int b; L(3) int c(void) { return b; }"
    errors = cc("-c", ORDER, a_c=source, fails=True)
    assert "the levels are 0 to 4" in errors
    assert "'c' is at level 3 (right) but names 'b', which is at level 2 (left)" in errors
    cc("-c", a_c="L(1) int a[4]; int main(void) { return sizeof(a); }")


@pytest.mark.parametrize(
    ("sources", "causes"),
    [
        (
            {
                "a_c": "int peek(void); int main(void) { return peek(); }",
                "b_c": "extern int secret; int peek(void) { return secret; }",
                "c_c": "L(2) int secret;",
            },
            ["b.c: 'peek' is at level 0 but names 'secret'", "peek: called by main at level 0"],
        ),
        (
            {"a_cpp": "L(1) const int pin = 4; int f() { return pin; } int main() { return f(); }"},
            ["'f()' is at level 0 but names 'pin', which is at level 1"],
        ),
        (
            {
                "a_c": "L(1) int f(void); int main(void) { f(); }",
                "b_c": "int f(void) { return 1; }",
            },
            ["a.c declares 'f' at level 1, but its definition in b.c has no tag"],
        ),
        (
            {
                "a_cpp": "struct S { ~S() {} }; L(1) void f() { L(1) static S s; }",
                "b_cpp": "void f(); int main() { f(); }",
            },
            ["'f()::s' is tagged, but exit destroys it at level 0"],
        ),
        ({"a_c": "void f(void); int main(void) { f(); }"}, ["undefined symbol: f"]),
    ],
    ids=["low code", "folded constant", "lost tag", "destructor", "the linker's own"],
)
def test_what_the_whole_program_shows_fails_the_link(cc, sources, causes):
    errors = cc("-O2", **sources, fails=True)
    assert all(cause in errors for cause in causes), errors
    assert not Path("a.out").exists()


def test_files_must_agree_on_the_order(cc):
    cc("-c", ORDER, a_c="L(1) void f(void) {}")
    errors = cc("a.o", b_c="L(1) int g; int main(void) {}", fails=True)
    assert "b.c and a.c have different orders" in errors


def test_a_library_cannot_export_tagged_data(cc):
    assert "that the library exports" in cc("-shared", "-fPIC", a_c="L(1) int a;", fails=True)


def test_what_another_compilers_code_names_stays_at_level_0(cc):
    Path("other.c").write_text("void helper(void); void other(void) { helper(); }\n")
    subprocess.run([ARM64.cc, "-c", "other.c"], check=True)
    cc("-r", "-nostdlib", "-o", "both.o", a_c="void helper(void) {}", b_c="L(1) int b;")
    source = (
        "void helper(void), other(void); L(1) void f(void) { helper(); } int main(void) { f(); }"
    )
    alone = by_name(cc("both.o", "-ftrellis-report", "--json", c_c=source))
    joined = by_name(cc("both.o", "other.o", "-ftrellis-report", "--json", c_c=source))
    assert (alone["helper"]["level"], joined["helper"]["level"]) == (1, 0)
    assert joined["helper"]["reason"].startswith("other.o names it")


def test_a_program_without_tags_is_an_ordinary_one(cc):
    cc("-ftrellis-malloc", a_c="#include <stdlib.h>\nint main(void) { return !malloc(1); }")
    assert not any("trellis" in name for name in Elf("a.out").sections)


@pytest.mark.parametrize(
    ("build", "arch", "vault"),
    [(builds.with_cmake, ARM64, {}), (builds.with_autoconf, ARMV7, {"open_vault": 2, "gold": 2})],
)
def test_build_systems_take_it_for_a_compiler(build, arch, vault):
    symbols = by_name((build(arch) / "report.json").read_text())
    levels = {name: each["level"] for name, each in symbols.items() if each["kind"] != "constant"}
    assert levels == {"main": 0, "doubled": 0, "teller": 1, "with_fee": 1, "fee": 1, **vault}


def test_every_tag_of_lua_finds_its_function():
    report = Path(f"{examples.lua(ARM64)}.levels").read_text()
    tags = (examples.SOURCES / "lua" / "levels.h").read_text().count("lua_State *")
    assert report.count(": tagged\n") == tags == 7
    assert "loadlib.c: called by lookforfunc at level 2 (system)" in report
    assert (
        sum(len(file.read_bytes().splitlines()) for file in examples.lua_sources().glob("*.c"))
        > 5000
    )


def test_the_report_names_who_declassifies():
    report = Path(f"{examples.store(ARM64)}.levels").read_text()
    assert report.partition("\ndeclassifies\n")[2].split() == [
        "function",
        "lowest_price",
        "manager.c",
    ]
