# SPDX-License-Identifier: BSD-3-Clause
"""Apps for tests: copies of the example, with edits."""

import shutil

from keel.apps.layer import EXAMPLE

PACKAGE = "org.example.notes"
CIL = "policy/sepolicy.cil"
FILES = "policy/file_contexts"
SEAPP = "policy/seapp_contexts"
MAC = "policy/mac_permissions.xml"
MANIFEST = "AndroidManifest.xml"
TEXTS = (CIL, FILES, SEAPP, MAC, MANIFEST)


class App:
    def __init__(self, folder):
        self.folder = shutil.copytree(EXAMPLE, folder)

    def edit(self, name, old, new):
        path = self.folder / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return self

    def append(self, name, text):
        """Adds to the file, or to its one block. Returns the number of the first line added."""
        path = self.folder / name
        before, end = path.read_text(), "\n"
        if name == CIL:
            before, end = before.rstrip().removesuffix(")") + "\n", "\n)\n"
        path.write_text(before + text + end)
        return before.count("\n") + 1

    def line_of(self, name, text):
        whole = (self.folder / name).read_text()
        return whole[: whole.index(text)].count("\n") + 1

    def rename(self, package):
        for path in (self.folder / name for name in TEXTS):
            if path.exists():
                text = path.read_text().replace("org_example_notes", package.replace(".", "_"))
                path.write_text(text.replace(PACKAGE, package))
        return self

    def version(self, number):
        return self.edit(MANIFEST, 'versionCode="1"', f'versionCode="{number}"')

    def ask_for(self, permission):
        return self.edit(MANIFEST, "android.permission.INTERNET", permission)

    def without_module(self):
        shutil.rmtree(self.folder / "policy")
        return self

    def as_shells(self):
        """Each component runs its argument as a shell command."""
        for program in (self.folder / "bin").iterdir():
            program.write_text('#!/bin/sh\neval "$1"\n')
        return self
