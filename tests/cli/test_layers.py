"""The check of the layers that `make lint` runs, on small made-up projects."""

import pathlib
import subprocess
import sys
import tempfile
import unittest

CHECK = pathlib.Path(__file__).resolve().parents[2] / "scripts/check_layers.py"
OPTIONS = {"cli/settings.c": """{"focus", 0, OPTION_TEXTS}, {"force", 'f', OPTION_FLAG}"""}


class Layers(unittest.TestCase):
    def faults(self, files, options=OPTIONS):
        with tempfile.TemporaryDirectory() as root:
            for name, text in {**options, **files}.items():
                path = pathlib.Path(root, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            result = subprocess.run([sys.executable, CHECK, root], capture_output=True, text=True)
        self.assertEqual(result.returncode, bool(result.stderr))
        return result.stderr

    def test_what_the_rules_allow_passes(self):
        self.assertEqual(self.faults({
            "analysis/a.c": '#include "analysis/a.h"\n#include "model/b.h"\n#include <sys/stat.h>',
            "tracer/collector/a.c": '#include "base/error.h"\n#include "tracer/format.h"\n',
            "reader/a.c": '#include "tracer/format.h"\nx = --focus;',
            "reader/b.c": 'say("run `perf script " "-f`");',
            "render/a.c": 'say("--focused, --native, or memray\'s --focus");',
            "store/a.c": '#include <sqlite3.h>\nsqlite3_exec(db, "SELECT 1");',
            "cli/a.c": 'help("--focus", "tracekit sql FILE \'SELECT 1\'");',
        }), "")

    def test_an_include_that_points_the_wrong_way_fails(self):
        for name, header in [("analysis/a.c", "store/store.h"), ("base/a.h", "model/site.h"),
                             ("store/a.c", "../reader/capture.h"), ("reader/a.c", "tracer/ring.h"),
                             ("tracer/hooks/a.c", "base/array.h"),
                             ("tracer/a.c", "tracer/collector/b.h")]:
            with self.subTest(name):
                self.assertRegex(self.faults({name: f'\n#include "{header}"\n'}),
                                 f"^{name}:2: .* may not include")

    def test_sql_outside_the_store_fails(self):
        for name, text in [("cli/a.c", "#include <sqlite3.h>"), ("cli/a.c", "sqlite3_config(0);"),
                           ("aggregate/a.c", 'run("INSERT"\n    " INTO sites");'),
                           ("model/a.sql", "")]:
            with self.subTest(text):
                self.assertEqual(self.faults({name: text}), f"{name}:1: SQL belongs in store/\n")

    def test_a_circle_through_headers_and_sources_fails(self):
        faults = self.faults({"tui/a.h": '#include "tui/b.h"', "tui/b.c": '#include "tui/c.h"',
                              "tui/c.c": '#include "tui/a.h"'})
        self.assertEqual(faults, "modules include each other: tui/a -> tui/b -> tui/c -> tui/a\n")

    def test_a_flag_outside_the_command_line_fails(self):
        for name, text in [("analysis/a.c", 'say("--focus");'),
                           ("base/a.c", 'say("exists; -f replaces it");'),
                           ("render/a.c", 'say("run `tracekit tree --focus x`");'),
                           ("templates/a.js", "say(`give --focus`);")]:
            with self.subTest(name):
                self.assertRegex(self.faults({name: text}), f"^{name}:1: -.* is spelt outside cli/")

    def test_a_spelling_that_no_command_has_fails(self):
        rows = '[SETTING_A] = "--focus", [SETTING_B] = "--focos", [SETTING_MEMRAY_C] = "--native"'
        faults = self.faults({"cli/spellings.c": rows})
        self.assertEqual(faults, "cli/spellings.c:1: no command has --focos\n")

    def test_a_folder_that_is_not_the_project_fails(self):
        self.assertIn("found no options", self.faults({}, options={}))
