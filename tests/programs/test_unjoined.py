import json
import shutil
import unittest

from support import ROOT, ProgramTest


@unittest.skipUnless(shutil.which("clang++-22"), "it needs the compiler of `tools/setup lint`")
class Unjoined(ProgramTest):
    def test_a_header_that_is_precompiled_for_others_does_not_hide_its_missing_include(self):
        source = self.folder.resolve() / "project"
        (source / "nmt").mkdir(parents=True)
        self.write("project/nmt/shared.h", "#pragma once\nint shared();\n")
        self.write("project/nmt/other.h", "#pragma once\n")
        for name in "abc":
            self.write(f"project/nmt/{name}.cc", f'#include "nmt/shared.h"\nint {name}() {{ return shared(); }}\n')
        self.write("project/nmt/d.cc", '#include "nmt/other.h"\nint d() { return shared(); }\n')
        entries = [{"file": f"{source}/nmt/{name}.cc", "command": f"c++ -I{source}"} for name in "abcd"]
        self.write("compile_commands.json", json.dumps(entries))

        result = self.execute([ROOT / "tools/check-unjoined", ".", "--source", source], 1)
        self.assertTrue((self.folder / "nmt-shared.h.pch").exists())
        self.assertRegex(result.stderr, "d.cc:2:.* undeclared identifier 'shared'")
        self.assertIn("3 of 4 files", result.stdout)
