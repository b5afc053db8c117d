# SPDX-License-Identifier: BSD-3-Clause
"""The files that fixture() of machine.c reads."""

from pathlib import Path

from keel import authority
from keel.policy import compile_policy
from policy.modules import Module
from selinux import images

FIRST = (Path(__file__).parent / "policy.cil").read_text()
# The new type renumbers the others.
SECOND = f"""(type later)
(allow daemon later (file (write)))
(allow daemon secret (file (read)))
{FIRST}"""
WITH_APPS = f"{FIRST}(allow daemon untrusted_app (process (dyntransition)))"
# A system type with the name that the module of a.b_c gives its own.
WITH_NAMESAKE = f"""{WITH_APPS}
(block a_b_c (type own) (roletype r own) (allow own secret (file (read))))"""
WITH_RIGHTS = f"""{WITH_APPS}
(class binder (call set_context_mgr)) (class binder_rights (right0 right1))
(classorder (unordered binder binder_rights))
(allow daemon self (binder (call set_context_mgr)))
(allow init self (binder (call)))
(allow init data (binder_rights (right1)))
(allow init unlabeled (binder_rights (right0)))
(allow unlabeled self (binder (set_context_mgr)))
(allow unlabeled data (binder_rights (right0)))"""
# Each alias is short, and stands for a category with a long name.
_LONG = [f"{'c' * 250}{number}" for number in range(40)]
WITH_LABELS = f"""{FIRST}
(typemember daemon data file secret) (typechange daemon data file named)
(typetransition daemon daemon_exec process data)
(user lowly) (userrole lowly r) (userlevel lowly (s0)) (userrange lowly low)
(typepermissive daemon)
(categoryorder (c2 {" ".join(_LONG)})) (sensitivitycategory s0 (all))
""" + "".join(
    f"(category {name}) (categoryalias a{number}) (categoryaliasactual a{number} {name})"
    for number, name in enumerate(_LONG)
)
NO_SETCURRENT = FIRST.replace("setcurrent", "other")


def write(folder):
    key, other_key = (images.new_key(folder / name) for name in ("key.pem", "other.pem"))

    def compiled(text, serial):
        (folder / "policy.cil").write_text(text)
        return compile_policy([folder / "policy.cil"], serial=serial)

    def lenient(text):
        return text.replace("unknown deny", "unknown allow")

    first, second = compiled(FIRST, 5), compiled(SECOND, 6)
    made = {
        "authority": authority.for_manifest(first, key),
        "no-authority": authority.for_manifest(None),
        "first": first,
        "second": authority.sign(second, key),
        "lenient": authority.sign(compiled(lenient(FIRST), 6), key),
        "no-apps": authority.sign(compiled(FIRST.replace("untrusted_app", "other"), 7), key),
        "apps": authority.sign(compiled(WITH_APPS, 6), key),
        "namesake": authority.sign(compiled(WITH_NAMESAKE, 7), key),
        "no-namesake": authority.sign(compiled(WITH_APPS, 8), key),
        "rights": authority.sign(compiled(WITH_RIGHTS, 6), key),
        "lenient-no-rights": authority.sign(compiled(lenient(FIRST), 7), key),
        "labels": authority.sign(compiled(WITH_LABELS, 6), key),
        "no-setcurrent": authority.sign(compiled(NO_SETCURRENT, 6), key),
        "lenient-no-setcurrent": authority.sign(compiled(lenient(NO_SETCURRENT), 7), key),
        "too-many-types": Module("a", {f"t{i}": ("untrusted_app", 0) for i in range(257)}).image(),
        "many-domains": Module("many", {f"d{i}": ("untrusted_app", 0) for i in range(20)}).image(),
        "module": images.module("a.b_c", target="data"),
        "greedy": images.module("greedy", target="secret"),
        **images.receipts(key, other_key),
    }
    lists = {
        "bad-updates": images.bad_updates(second, key, other_key),
        "bad-modules": images.bad_modules(),
    }
    for title, cases in lists.items():
        made[title] = "".join(f"{name} {case[0]}\n" for name, case in cases.items()).encode()
        made |= {name: content for name, (_, content) in cases.items()}
    for name, content in made.items():
        (folder / name).write_bytes(content)
