# SPDX-License-Identifier: BSD-3-Clause
"""Modules made with no installer in the way: as the monitor's image, and as CIL for libsepol."""

import random
import struct
from dataclasses import dataclass, field

APP, NET, BLUETOOTH, UNTRUSTED, DATA_FILE = 1, 2, 4, 8, 16
JOINS = {
    APP: ["domain", "coredomain", "appdomain"],
    NET: ["netdomain"],
    BLUETOOTH: ["bluetoothdomain"],
    DATA_FILE: ["app_data_file_type"],
}
JOINS[UNTRUSTED] = ["untrusted_app_all", *JOINS[APP], *JOINS[NET], *JOINS[BLUETOOTH]]
FILE = "ioctl read write create getattr setattr append unlink rename open execute relabelto"
ACCESSES = {
    "file": FILE,
    "dir": "read write search add_name open getattr",
    "chr_file": "ioctl read write open",
    "process": "fork transition dyntransition ptrace signal execmem getattr setcurrent",
    "udp_socket": "ioctl create read write bind",
    "binder": "call transfer set_context_mgr",
    "security": "load_policy setenforce",
    "capability": "sys_admin dac_override",
}


@dataclass
class Module:
    """A reference is a name: a local type's or attribute's, `self`, or else the system's."""

    package: str
    types: dict = field(default_factory=dict)  # name: (bound, macros)
    attributes: dict = field(default_factory=dict)  # name: members
    rules: list = field(default_factory=list)  # (source, target, class, permissions)
    transitions: list = field(default_factory=list)  # (source, target, class, result, name)

    @property
    def block(self):
        return self.package.replace(".", "_")

    def image(self):
        names, imports, accesses = bytearray(1), {}, {}
        types, attributes = list(self.types), list(self.attributes)

        def name(text):
            encoded = text.encode() + b"\0"
            if encoded not in names:
                names.extend(encoded)
            return names.index(encoded)

        def reference(word):
            if word in types:
                return types.index(word)
            if word in attributes:
                return 256 + attributes.index(word)
            return 0xFFFF if word == "self" else 320 + imports.setdefault(word, len(imports))

        def head(source, target, *access):
            return reference(source), reference(target), accesses.setdefault(access, len(accesses))

        def record(word, bound, macros):
            held = sum(1 << i for i, key in enumerate(attributes) if word in self.attributes[key])
            return struct.pack("<QHHI", held, name(word), reference(bound), macros)

        records = [record(word, *self.types[word]) for word in types]
        rules = sorted(head(*rule) for rule in self.rules)
        transitions = [
            (*head(source, target, class_, ""), reference(result), name(file))
            for source, target, class_, result, file in self.transitions
        ]
        words = [*map(name, imports), *(name(word) for access in accesses for word in access)]
        words += [number for row in (*rules, *transitions) for number in row]
        counts = map(len, (types, imports, accesses, rules, transitions))
        rest = struct.pack("<6HII", name(self.package), *counts, len(names), 0)
        rest += b"".join(records) + struct.pack(f"<{len(words)}H", *words) + names
        return struct.pack("<4sII", b"KMOD", 1, 12 + len(rest)) + rest

    def cil(self):
        lines = ["(typeattribute app_data_file_type)", f"(block {self.block}"]
        for name, (bound, macros) in self.types.items():
            lines += [f"(type {name}) (typebounds {bound} {name}) (roletype object_r {name})"]
            joined = {word for bit in JOINS if macros & bit for word in JOINS[bit]}
            lines += [f"(typeattributeset {word} ({name}))" for word in sorted(joined)]
        for name, members in self.attributes.items():
            lines += [f"(typeattribute {name}) (typeattributeset {name} ({' '.join(members)}))"]
        lines += ["(allow {} {} ({} ({})))".format(*rule) for rule in self.rules]
        return "\n".join([*lines, ")\n"])


def random_module(package, seed, system_types, *, domains=10, files=6, rules=150):
    """Asks for much that its bounds deny. Some of its domains are bounded by its others."""
    draw = random.Random(seed)
    module = Module(package)
    for i in range(domains):
        bound = f"domain{i - 1}" if i % 5 > 2 else "untrusted_app"
        module.types[f"domain{i}"] = (bound, draw.choice([*range(16), APP, APP, UNTRUSTED]))
    for i in range(files):
        module.types[f"file{i}"] = ("app_data_file", draw.choice([0, DATA_FILE, DATA_FILE]))
    own_domains, own_files = list(module.types)[:domains], list(module.types)[domains:]
    module.attributes = {"some": own_domains[::2], "most": own_domains[1:], "data": own_files[::2]}
    for _ in range(rules):
        class_ = draw.choice(["file", "file", "process", *ACCESSES])
        known = ACCESSES[class_].split()
        targets = draw.choice([system_types, [*module.types, *module.attributes, "self", "self"]])
        permissions = " ".join(known[draw.randrange(len(known)) :: draw.choice([1, 2])])
        source = draw.choice([*own_domains, "some", "most"])
        module.rules.append((source, draw.choice(targets), class_, permissions))
    module.transitions = [
        ("some", "app_data_file", "file", "file0", ""),
        ("most", "data", "file", own_files[-1], "a"),
        ("domain0", "app_data_file", "process", own_domains[-1], ""),
    ]
    return module
