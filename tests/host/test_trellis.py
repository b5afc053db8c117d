# SPDX-License-Identifier: BSD-3-Clause
"""The order file, inference and options of keel cc. tests/guest/test_cc.py runs the compiler."""

import random
from functools import reduce

import pytest

from keel.architecture import ARCHITECTURES
from keel.errors import KeelError
from keel.trellis import driver, graph, inference, metadata, order

DIAMOND = "trellis-order 1\n0 low\n1 left > low\n2 right > low\n3 top > left right\n"


@pytest.fixture
def read(tmp_path):
    def reader(text):
        (tmp_path / "levels").write_bytes(text.encode())
        return order.read(str(tmp_path / "levels"))

    return reader


def test_incomparable_levels_meet_below_both(read):
    diamond = read(DIAMOND)
    assert diamond.sees == [0b0001, 0b0011, 0b0101, 0b1111]
    assert [diamond.meet(1, other) for other in range(4)] == [0, 1, 0, 1]


def test_a_file_reads_as_people_save_it(read):
    saved = "\ufeff# roles\r\n" + DIAMOND.replace("\n", " \t# why\r\n\r\n").replace(" > ", ">")
    assert read(saved).encode() == read(DIAMOND).encode()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not an order file"),
        ("trellis-order 2\n0 a", "version '2'"),
        ("trellis-order 1", "declares no level"),
        (DIAMOND + "4 other > left right", "top and other have no greatest lower bound: left and"),
        (DIAMOND + "4 apart", "apart is not above low"),
        (DIAMOND + "4 a > b\n5 b > a low", "a and b are each above the other"),
        (DIAMOND + "4 a > a", "levels:6: a is above itself"),
        (DIAMOND + "4 a > nobody", "levels:6: there is no level 'nobody'"),
        (DIAMOND + "4 top > low", "levels:6: top is declared twice"),
        (DIAMOND + "5 a > low", "levels:6: expected level 4"),
        (DIAMOND + "4 a < top", "levels:6: this is not a level"),
        (DIAMOND + '4 a"b > low', "is not a name"),
        (DIAMOND + "".join(f"{n} n{n} > low\n" for n in range(4, 17)), "more than 16 levels"),
        (DIAMOND + "#" * 70000, "larger than 64 KiB"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_order_is_refused(read, text, cause):
    with pytest.raises(KeelError, match=cause):
        read(text)


def random_order(chance):
    """Its text, and for each level the set at or below it."""
    text, below = "trellis-order 1\n0 n0\n", [{0}]
    for level in range(1, chance.randint(2, 8)):
        lower = chance.sample(range(level), min(level, chance.randint(1, 3)))
        text += f"{level} n{level} > {' '.join(f'n{low}' for low in lower)}\n"
        below.append({level}.union(*(below[low] for low in lower)))
    return text, below


def greatest_lower_bound(below, one, other):
    common = below[one] & below[other]
    return next((bound for bound in common if common <= below[bound]), None)


def random_program(chance, levels):
    program = graph.Program()
    program.symbols = [graph.Symbol(f"f{number}") for number in range(20)]
    for symbol in program.symbols:
        symbol.kind = "f"
        symbol.tag = chance.randrange(levels) if chance.random() < 0.3 else None
        symbol.uses = [(graph.CALL, each) for each in chance.sample(program.symbols, 2)]
    return program


def test_inference_gives_the_bound_of_every_tag_that_reaches_a_function(read):
    chance = random.Random(1)
    refused = 0
    for _ in range(300):
        text, below = random_order(chance)
        numbers = range(len(below))
        if any(greatest_lower_bound(below, a, b) is None for a in numbers for b in numbers):
            with pytest.raises(KeelError, match="no greatest lower bound"):
                read(text)
            refused += 1
            continue
        program = random_program(chance, len(below))
        inference.infer(program, read(text))

        tags = {symbol: [] for symbol in program.symbols}
        for source in (symbol for symbol in program.symbols if symbol.tag is not None):
            reached = [source]
            for symbol in reached:
                tags[symbol].append(source.tag)
                reached += {used for _, used in symbol.uses if used.tag is None} - set(reached)
        for symbol, found in tags.items():
            bound = found and reduce(lambda a, b, at=below: greatest_lower_bound(at, a, b), found)
            assert symbol.level == (bound if found else None)
    assert 0 < refused < 150


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ("trellis-graph\t2\tx\n", "a.o has a graph of version '2'"),
        ("trellis-graph\t1\tid\t:1\t-\ta.c\nfg-t\t-\t-\tf\t\tc7\n", "the graph in a.o is damaged"),
        ("trellis-graph\t1\tid\t:1\t-\ta.c\nfg", "the graph in a.o is damaged"),
    ],
)
def test_a_bad_graph_is_refused(section, cause):
    with pytest.raises(KeelError, match=cause):
        graph.Program().add_object("a.o", section)


def test_the_driver_knows_every_architecture():
    assert {name: each.triplet for name, each in ARCHITECTURES.items()} == driver.TRIPLETS
    for name, triplet in driver.TRIPLETS.items():
        assert driver.split(["-c", "-target", triplet, "a.c"]) == ({"arch": name}, ["-c", "a.c"])


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--arch=mips", "no architecture 'mips'"),
        ("--target=x86_64-linux-gnu", "does not run on"),
        ("-ftrellis-order", "no option -ftrellis-order"),
        ("-ftrellis-heap=1K", "heap=1K is out of range"),
        ("-ftrellis-stack=lots", "stack=lots is out of range"),
        ("-ftrellis-threads=0", "threads=0 is out of range"),
        ("-ftrellis-realm=a/b", "cannot name a realm"),
    ],
)
def test_a_bad_option_is_refused(option, cause):
    with pytest.raises(KeelError, match=cause):
        settings, _ = driver.split([option])
        metadata.arenas(settings)
        metadata.realm(settings, "a.out")
