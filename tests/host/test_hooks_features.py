# SPDX-License-Identifier: BSD-3-Clause
"""The real anchors for Binder and the batches, on outlines of old, new and mixed trees."""

import itertools
import re
import shutil
import subprocess

import pytest

from keel import anchors, hooks
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

ANCHORS = SOURCE_ROOT / "kernel-hooks/anchors"


def function(name, *lines):
    body = "".join(line + "\n" if line.endswith(":") else f"\t{line}\n" for line in lines)
    return f"static int {name}(void)\n{{\n{body}}}\n"


def record(name, *members):
    return f"struct {name} {{\n" + "".join(f"\t{member};\n" for member in members) + "};\n"


def driver(declarations, functions, *transaction):
    return "".join(
        [
            '#include "binder_trace.h"\n',
            declarations,
            *map(function, [*functions, "binder_ioctl", "binder_transaction_buffer_release"]),
            function("binder_open", "filp->private_data = proc;"),
            function("binder_mmap", "vma->vm_flags &= ~VM_MAYWRITE;"),
            function("binder_thread_read", "tr.flags = t->flags;"),
            function(
                "binder_transaction",
                *transaction,
                *("t->work.type = BINDER_WORK_TRANSACTION;", "return;"),
                "err_invalid_target_handle:",
            ).replace("int", "void", 1),
        ]
    )


BUFFER = record("binder_buffer", "struct binder_node *target_node")
REF = record("binder_ref", "struct binder_ref_death *death")
PROC = record("binder_proc", "struct list_head delivered_death", "struct binder_alloc alloc")
FINE_LOCKS = (
    ("binder_translate_fd", "binder_free_proc", "binder_cleanup_ref_olocked"),
    *("binder_proc_unlock(proc);", "ret = binder_translate_handle();"),
)
ONE_LOCK = (
    ("binder_deferred_release", "binder_delete_ref"),
    *("target_node = ref->node;", "t->buffer->target_node = target_node;"),
    *("if (ref->node->proc == target_proc)", "binder_inc_ref(new_ref, 0);"),
)
# For each: its files, its features, and the header that should serve it.
BINDERS = {
    "6.1": (
        {
            "binder.c": driver("", *FINE_LOCKS),
            "binder_alloc.h": BUFFER,
            "binder_internal.h": REF + PROC,
        },
        set(),
        "keel/binder_fine_locks.h",
    ),
    "android": (
        {
            "binder.c": driver(REF + PROC, *FINE_LOCKS),
            "binder_alloc.h": BUFFER,
            "binder_internal.h": "/* only binderfs's */\n",
        },
        {"binder-private-records"},
        "keel/binder_fine_locks.h",
    ),
    "4.9": (
        {"binder.c": driver(f"DEFINE_MUTEX(binder_main_lock);\n{BUFFER}{REF}{PROC}", *ONE_LOCK)},
        {"binder-private-records", "binder-one-lock"},
        "keel/compat/binder_one_lock.h",
    ),
}

LEAVE = "arch_leave_lazy_mmu_mode();"
RANGES = function("copy_pte_range", LEAVE) + function(
    "zap_pte_range", "ptep_get_and_clear_full();", "pte_clear_not_present_full();", LEAVE
)
COPY = ("ptep_set_wrprotect();", "set_pte_at(dst_mm);")
EITHER_MM = {
    "mm/mprotect.c": function(
        "change_pte_range", "ptep_modify_prot_start();", "ptep_modify_prot_commit();", LEAVE
    ),
    "mm/huge_memory.c": "".join(
        function(name, "set_pte_at();", "smp_wmb();")
        for name in ("__split_huge_pmd_locked", "__split_huge_zero_page_pmd")
    ),
}
MEMORIES = {
    "6.1": (
        {
            "mm/internal.h": "#include <linux/pagemap.h>\n#include <linux/rmap.h>\n",
            "mm/filemap.c": function("filemap_map_pages", "do_set_pte();", "pte_unmap_unlock();"),
            "mm/memory.c": RANGES
            + function("copy_present_pte", *COPY)
            + function("do_set_pte", "set_pte_at();"),
        },
        set(),
        "keel/batch.h",
    ),
    "4.9": (
        {
            "include/linux/mm.h": record("fault_env"),
            "mm/internal.h": "#include <linux/pagemap.h>\n",
            "mm/memory.c": RANGES
            + function("copy_one_pte", "set_pte_at(src_mm);", *COPY)
            + function("do_fault_around", "ops->map_pages(fe, 0);")
            + function("alloc_set_pte", "set_pte_at();"),
        },
        {"fault-env"},
        "keel/compat/batch.h",
    ),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "anchors"
    (folder / "compat").mkdir(parents=True)
    for place, name in itertools.product(("", "compat"), ("binder.toml", "batches.toml")):
        shutil.copy(ANCHORS / place / name, folder / place)
    monkeypatch.setattr(hooks, "_ANCHORS", folder)
    return folder


def make_tree(tmp_path, binder, memory):
    files = {"Kbuild": "", "arch/arm64/Kconfig": "", "drivers/android/Makefile": "\n"}
    files |= {f"drivers/android/{name}": text for name, text in BINDERS[binder][0].items()}
    for name, text in (files | EITHER_MM | MEMORIES[memory][0]).items():
        (tmp_path / "linux" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "linux" / name).write_text(text)
    return tmp_path / "linux"


def contents(tree):
    return {path: path.read_bytes() for path in tree.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("binder", "memory"), [("6.1", "6.1"), ("4.9", "4.9"), ("android", "4.9"), ("4.9", "6.1")]
)
def test_each_subsystem_picks_its_own_anchors(tmp_path, binder, memory):
    tree = make_tree(tmp_path, binder, memory)
    before = contents(tree)
    features = BINDERS[binder][1] | MEMORIES[memory][1]
    hooks.install(tree)

    assert {feature.name for feature in hooks.features(tree)} == features
    told = re.findall(r"KEEL_HAS_(\w+)", (tree / "include/keel/compat.h").read_text())
    assert {name.lower().replace("_", "-") for name in told} == features
    assert (tree / "include/keel/compat").exists() == bool(features)
    for file, header in (
        ("drivers/android/binder.c", BINDERS[binder][2]),
        ("mm/internal.h", MEMORIES[memory][2]),
    ):
        included = re.findall(r"<(keel/.*(?:lock|batch).*)>", (tree / file).read_text())
        assert included == [header]
        assert (tree / "include" / header).is_file()
    drivers = "".join(path.read_text() for path in (tree / "drivers/android").iterdir())
    assert drivers.count("struct keel_pin *keel_pin;") == 2
    assert drivers.count("u64 keel_party;") == 1

    assert hooks.install(tree).changed == []
    hooks.remove(tree)
    assert contents(tree) == before


def test_fork_queues_only_the_childs_entries(tmp_path):
    tree = make_tree(tmp_path, "4.9", "4.9")
    hooks.install(tree)
    command = ["gcc", "-E", "-P", "-DCONFIG_KEEL", tree / "mm/memory.c"]
    source = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "set_pte_at(src_mm)" in source
    assert "keel_queue_forked_pte(dst_mm)" in source


def test_a_feature_with_an_anchor_missing_does_not_fall_back(tmp_path):
    tree = make_tree(tmp_path, "android", "4.9")
    memory = tree / "mm/memory.c"
    memory.write_text(memory.read_text().replace("alloc_set_pte", "do_set_pte"))
    before = contents(tree)
    with pytest.raises(hooks.MissingAnchorsError) as caught:
        hooks.install(tree)
    assert [edit.within for edit in caught.value.report.missing] == ["alloc_set_pte"]
    assert len(caught.value.report.found) > 20
    assert contents(tree) == before


def test_only_a_header_that_the_tree_lacks_gets_a_stand_in(tmp_path):
    tree = make_tree(tmp_path, "4.9", "4.9")
    hooks.install(tree)
    assert (tree / "include/keel/absent/linux/umh.h").is_file()
    assert not (tree / "include/keel/absent/linux/mm.h").exists()


def test_a_misspelt_feature_is_named(tmp_path, folder):
    edit = '[[edit]]\nwhy = "w"\nfile = "Kbuild"\nappend = "a"\nunless = "fault-enb"\n'
    (folder / "more.toml").write_text(f"version = 1\n{edit}")
    with pytest.raises(KeelError, match="unknown feature 'fault-enb'"):
        hooks.install(make_tree(tmp_path, "6.1", "6.1"))


FEATURE = 'version = 1\n[[feature]]\nname = "a-b"\nmeans = "m"\nfile = "a.h"\nhas = "^x"\n'


@pytest.mark.parametrize(
    ("test", "text", "present"),
    [("has", "y\nx\n", True), ("has", "x /* keel hook */\n", False), ("lacks", "", True)],
)
def test_a_feature_is_judged_on_the_trees_own_lines(tmp_path, test, text, present):
    (tmp_path / "a.toml").write_text(FEATURE.replace("has", test))
    (feature,) = anchors.load_features(tmp_path / "a.toml")
    assert feature.is_in(text) == present


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('has = "^x"', "", "`has` or `lacks`"),
        ('has = "^x"', 'has = "x"\nlacks = "y"', "`has` or `lacks`"),
        ('"^x"', '""', "not empty"),
        ('"^x"', '"("', "feature 1: missing \\)"),
        ("a-b", "A B", "lower case"),
        ("a.h", "../a.h", "within the tree"),
    ],
)
def test_a_mistake_in_a_feature_is_named(tmp_path, old, new, cause):
    (tmp_path / "a.toml").write_text(FEATURE.replace(old, new))
    with pytest.raises(KeelError, match=cause):
        anchors.load_features(tmp_path / "a.toml")


def test_the_manual_lists_every_feature():
    manual = (SOURCE_ROOT / "docs/kernels.md").read_text()
    names = [f.name for path in ANCHORS.rglob("*.toml") for f in anchors.load_features(path)]
    assert names
    assert [name for name in names if f"`{name}`" not in manual] == []
