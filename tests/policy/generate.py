# SPDX-License-Identifier: BSD-3-Clause
"""Seeded policies that use every kind of statement that bears on a decision."""

import random

SIDS = [f"sid{i}" for i in range(27)]  # as many as Linux has
COMMON = ["ioctl", "read", "write", "create", "getattr"]
USERS = ["system_u", "staff_u", "guest_u"]
ROLES = ["system_r", "staff_r", "guest_r", "audit_r"]
BOOLEANS = [f"switch{i}" for i in range(12)]
LEVEL_PAIRS = ["l1 l2", "l1 h2", "h1 l2", "h1 h2", "l1 h1", "l2 h2"]
RANGES = ["((s0) (s0))", "((s0) (s2 (range c0 c70)))", "((s1 (c1)) (s1 (c1 c64)))"]
ORDER = ["eq", "neq", "dom", "domby", "incomp"]


def listed(words):
    return f"({' '.join(words)})"


class Generator:
    def __init__(self, seed, types, rules, mls):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.rule_count = rules
        self.mls = mls
        self.types = [f"type{i}" for i in range(types)]
        self.domains = self.types[: types // 3]
        self.attributes = [f"group{i}" for i in range(max(8, types // 20))]
        # Over 64 classes, since the image's filters fold them into 64 bits.
        names = ["file", "dir", "tcp_socket", "socket", *(f"class{i}" for i in range(66))]
        self.classes = {
            name: [f"op{i}" for i in range(self.pick([1, 4, 9, 27]))] for name in names
        } | {"process": ["transition", "dyntransition", "fork", "signal"]}
        self.busy = ["process", "file", "dir", "tcp_socket", "class0", "class61", "class64"]

    def some(self, items, most):
        return self.random.sample(items, self.random.randint(1, min(most, len(items))))

    def chance(self, probability):
        return self.random.random() < probability

    def any_class(self):
        return self.pick(self.busy if self.chance(0.6) else list(self.classes))

    def access(self, name=None):
        name = name or self.any_class()
        return f"({name} {listed(self.some(COMMON + self.classes[name], 12))})"

    def pair(self):
        source = self.pick(self.attributes if self.chance(0.25) else self.domains)
        target = self.pick(self.attributes if self.chance(0.25) else self.types)
        return f"{source} {'self' if self.chance(0.03) else target}"

    def declarations(self):
        yield f"(mls {str(self.mls).lower()}) (handleunknown allow) (policycap open_perms)"
        yield f"(common shared {listed(COMMON)}) (classorder {listed(self.classes)})"
        for name, permissions in self.classes.items():
            yield f"(class {name} {listed(permissions)}) (classcommon {name} shared)"
        categories = [f"c{i}" for i in range(1024)]
        yield from (f"(category {name})" for name in categories)
        yield f"(categoryorder {listed(categories)}) (sensitivityorder (s0 s1 s2 s3))"
        for i, last in enumerate([1023, 600, 1023, 1023]):
            yield f"(sensitivity s{i}) (sensitivitycategory s{i} (range c0 c{last}))"
        yield from (f"(type {name})" for name in self.types)
        yield "(typealias first) (typealiasactual first type0)"
        yield from (f"(boolean {name} {self.pick(['true', 'false'])})" for name in BOOLEANS)
        yield f"(sidorder {listed(SIDS)})"
        for sid in SIDS:
            yield f"(sid {sid}) (sidcontext {sid} (system_u system_r type0 ((s0) (s0))))"

    def subjects(self):
        yield "(role object_r) (typeattribute every) (typeattributeset every (all))"
        yield "(roletype object_r every) (roletype system_r type0)"
        for role in ROLES:
            yield f"(role {role}) (roleallow {role} {self.pick(ROLES)})"
            yield from (f"(roletype {role} {name})" for name in self.domains if self.chance(0.7))
        clearances = ["(s3 (range c0 c1023))", "(s2 (range c0 c512))", "(s0 (range c0 c64))"]
        for i, (user, high) in enumerate(zip(USERS, clearances, strict=True)):
            yield f"(user {user}) (userlevel {user} (s0)) (userrange {user} ((s0) {high}))"
            yield from (f"(userrole {user} {role})" for role in ["object_r", *ROLES[i:]])

    def groups(self):
        for i, name in enumerate(self.attributes):
            members = listed(self.some(self.types, max(10, len(self.types) // 12)))
            if i > 2 and self.chance(0.2):
                first, second = self.random.sample(self.attributes[:i], 2)
                members = self.pick([f"(and {first} (not {second}))", f"(xor {first} {second})"])
            yield f"(typeattribute {name}) (typeattributeset {name} {members})"
        yield from (f"(typepermissive {name})" for name in self.domains[5::17])
        # Chains of the greatest depth. Shared rules keep a child from being denied everything.
        for start in range(1, len(self.types) - 4, 23):
            chain = self.types[start : start + 4]
            yield from (f"(typebounds {chain[i]} {chain[i + 1]})" for i in range(3))
            for target in [*self.some(self.types, 4), "self"]:
                name = self.any_class()
                yield from (f"(allow {link} {target} {self.access(name)})" for link in chain)

    def condition(self, depth=2):
        if not depth or self.chance(0.4):
            return self.pick(BOOLEANS)
        if self.chance(0.2):
            return f"(not {self.condition(depth - 1)})"
        operator = self.pick(["and", "or", "xor", "eq", "neq"])
        return f"({operator} {self.condition(depth - 1)} {self.condition(depth - 1)})"

    def commands(self):
        driver = self.pick([0x00, 0x54, 0x89, 0xFE]) << 8
        one = driver + self.random.randrange(256)
        return self.pick(
            [
                f"({one:#x} {one ^ 0x101:#x})",
                f"(range {driver:#x} {driver + 0x1FF:#x})",
                f"(range {one:#x} {one + 0x100:#x})",
            ]
        )

    def rules(self):
        for _ in range(self.rule_count):
            yield f"(allow {self.pair()} {self.access()})"
        for _ in range(self.rule_count // 25):
            yield f"({self.pick(['auditallow', 'dontaudit'])} {self.pair()} {self.access()})"
            true, false = (
                f"({self.pick(['allow', 'allow', 'dontaudit'])} {self.pair()} {self.access()})"
                for _ in range(2)
            )
            yield f"(booleanif {self.condition()} (true {true}) (false {false}))"
        for _ in range(self.rule_count // 100):
            pair, name = self.pair(), self.any_class()
            yield f"(allow {pair} ({name} (ioctl)))"
            for kind in self.some(["allowx", "allowx", "auditallowx", "dontauditx"], 3):
                yield f"({kind} {pair} (ioctl {name} {self.commands()}))"
        # Only two complements: libsepol takes a tenth of a second over each.
        for command in (0x5412, 0xFFFF):
            pair = self.pair()
            yield f"(allow {pair} (file (ioctl))) (allowx {pair} (ioctl file (not ({command}))))"

    def transitions(self):
        keys = {
            (self.pick(self.domains), self.pick(self.types)): self.any_class()
            for _ in range(self.rule_count // 10)
        }
        role_keys = set()
        for (source, target), name in keys.items():
            key, results = f"{source} {target} {name}", self.types
            if name == "process":
                results = self.domains
            kind = self.pick(["typetransition"] * 3 + ["typemember", "typechange"])
            true, false = (f"({kind} {key} {self.pick(results)})" for _ in range(2))
            if self.chance(0.2):
                yield f"(booleanif {self.pick(BOOLEANS)} (true {true}) (false {false}))"
            else:
                yield true
            if self.chance(0.3):
                for file in self.some(["a", "ab", ".cache", "lost+found", "x" * 255], 2):
                    yield f'(typetransition {key} "{file}" {self.pick(results)})'
            if self.chance(0.2):
                yield f"(rangetransition {key} {self.pick(RANGES)})"
            if self.chance(0.15) and (target, name) not in role_keys:
                role_keys.add((target, name))
                yield f"(roletransition {self.pick(ROLES)} {target} {name} {self.pick(ROLES)})"
        sides = ["source", "target"]
        ranges = [f"{side} {part}" for side in sides for part in ("low", "high", "low-high")]
        for i, choice in enumerate([*ranges, "glblub"]):
            yield f"(defaultrange class{i} {choice})"
            yield f"(default{['user', 'role', 'type'][i % 3]} class{61 + i % 5} {sides[i % 2]})"
        yield "(defaultrole socket target) (defaulttype socket target)"

    def expression(self, parties, levels, depth=3):
        if depth and self.chance(0.7):
            parts = [self.expression(parties, levels, depth - 1) for _ in range(2)]
            operator = self.pick(["or", "or", "and", "not"])
            return listed([operator, *parts[: 1 if operator == "not" else 2]])
        if levels and self.chance(0.6):
            return f"({self.pick(ORDER)} {self.pick(LEVEL_PAIRS)})"
        letter, names = self.pick([("u", USERS), ("r", ROLES), ("t", self.attributes)])
        if self.chance(0.3):
            return f"({self.pick(ORDER if letter == 'r' else ORDER[:2])} {letter}1 {letter}2)"
        return (
            f"({self.pick(ORDER[:2])} {letter}{self.pick(parties)} {listed(self.some(names, 2))})"
        )

    def constraints(self):
        for name in [*self.busy, *self.busy, *self.some(list(self.classes), 40)]:
            yield f"(mlsconstrain {self.access(name)} {self.expression('12', True)})"
            yield f"(constrain {self.access(name)} {self.expression('12', False)})"
        for name in ("file", "class0"):
            yield f"(mlsvalidatetrans {name} (or (eq l1 l2) {self.expression('123', True)}))"
        yield f"(validatetrans dir (or (eq u3 staff_u) {self.expression('123', False)}))"


def policy(seed, types, rules, *, mls=True):
    """CIL with that many types and that many unconditional allow rules, and more besides."""
    made = Generator(seed, types, rules, mls)
    parts = (made.declarations, made.subjects, made.groups, made.rules, made.transitions)
    return "".join(f"{line}\n" for part in (*parts, made.constraints) for line in part())
