"""The store: reuse, staleness, failures while it is written, and SQL."""

import concurrent.futures
import contextlib
import fcntl
import gzip
import os
import pathlib
import resource
import signal
import sqlite3
import subprocess
import time

from tests.support.case import FIXTURES, TRACEKIT, Case
from tests.support.writer import Capture


def growing(ticks, size=100):
    capture = Capture()
    for _ in range(ticks):
        capture.allocate("main>grow", size)
        capture.tick()
    return capture


def has_file_open_in(pid, folder):
    with contextlib.suppress(OSError):
        files = [link.readlink() for link in pathlib.Path(f"/proc/{pid}/fd").iterdir()]
        return any(file.parent == folder.resolve() and file.name != ".gitignore" for file in files)
    return False


def select(path, view):
    """The view's columns and sorted rows, as stock SQLite gives them."""
    with contextlib.closing(sqlite3.connect(path)) as db:
        rows = db.execute(f"SELECT * FROM {view}")
        return [column[0] for column in rows.description], sorted(rows, key=repr)


class StoreCase(Case):
    def setUp(self):
        super().setUp()
        self.capture = self.write(growing(10))
        self.store = self.folder / ".tracekit-cache/out.bin.tkdb"

    def peak(self, *words, **options):
        return self.json("info", "--json", *words, **options)["peak_bytes"]


class Reuse(StoreCase):
    def test_a_matching_store_is_reused_and_ignored_by_git(self):
        self.peak()
        first = self.store.stat().st_ino
        self.peak()
        self.assertEqual(self.store.stat().st_ino, first)
        self.assertEqual(self.store.with_name(".gitignore").read_text(), "*\n")

    def test_a_capture_rewritten_with_the_same_size_and_time_is_read_again(self):
        self.assertEqual(self.peak(), 1000)
        before = self.capture.stat()
        time.sleep(0.02)
        self.write(growing(10, size=101))
        os.utime(self.capture, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(self.peak(), 1010)

    def test_other_shaping_options_make_another_store(self):
        self.assertEqual(self.json("info", "--json")["snapshots"], 10)
        self.assertEqual(self.json("info", "--json", "--max-memory-records", 3)["snapshots"], 3)
        self.assertEqual(self.json("info", "--json")["snapshots"], 10)

    def test_a_truncated_or_foreign_cache_is_rebuilt(self):
        self.peak()
        for content in (self.store.read_bytes()[:20000], b"junk", b""):
            self.store.write_bytes(content)
            self.assertEqual(self.peak(), 1000)

    def test_no_store_leaves_nothing(self):
        self.assertEqual(self.peak("--no-store"), 1000)
        self.assertEqual(os.listdir(self.folder), ["out.bin"])

    def test_a_temporary_store_serves_where_the_cache_cannot_be(self):
        self.write(b"in the way", ".tracekit-cache")
        self.assertEqual(self.peak(), 1000)

    def test_a_cache_folder_that_is_a_link_is_not_followed(self):
        victim = self.write(b"mine", "elsewhere/out.bin.tkdb")
        self.store.parent.symlink_to("elsewhere")
        self.assertEqual(self.peak(), 1000)
        self.assertEqual(os.listdir(victim.parent), [victim.name])
        self.assertEqual(victim.read_bytes(), b"mine")

    def test_a_run_that_states_its_length_is_thinned_as_one_that_does_not(self):
        capture = growing(5000)
        self.write(capture)
        self.write(capture.bytes(killed=True), "killed.bin")
        query = ["sql", "SELECT * FROM lifetimes JOIN timeline ON born = epoch ORDER BY born"]
        stated, killed = (
            self.run_tool(*query, name, "--max-memory-records", 1500).stdout
            for name in ("out.bin", "killed.bin")
        )
        self.assertEqual(stated, killed)
        self.assertEqual(len(stated.splitlines()), 1 + 1251)

    def test_a_day_long_killed_run_is_thinned_and_keeps_its_peak(self):
        capture = Capture()
        for minute in range(1440):
            capture.free(capture.allocate("main>work", 7777 if minute == 701 else 10))
            capture.tick(60_000)
        self.write(capture.bytes(killed=True))
        info = self.json("info", "--json", "--max-memory-records", 100)
        self.assertEqual((info["snapshots"], info["peak_bytes"]), (90, 7777))
        self.assertEqual(info["duration_seconds"], 86400)


class Failures(StoreCase):
    def test_runs_at_once_all_get_the_answer(self):
        self.write(growing(3000))
        with concurrent.futures.ThreadPoolExecutor(6) as pool:
            self.assertEqual(set(pool.map(lambda _: self.peak(), range(6))), {300_000})
        self.assertEqual(sorted(os.listdir(self.store.parent)), [".gitignore", "out.bin.tkdb"])

    def test_a_full_disk_leaves_no_store_and_no_report(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.assertIn("File too large", self.refused("flamegraph", preexec_fn=limit))
        self.assertEqual(sorted(os.listdir(self.folder)), [".tracekit-cache", "out.bin"])
        self.assertEqual(os.listdir(self.store.parent), [".gitignore"])
        self.assertEqual(self.peak(), 1000)

    def interrupt(self, number, *words):
        """Ends a run while it has a new file open in each of the folders that it writes to."""
        capture = growing(1)
        capture.body += b"\x0b\x01\x01" * 20_000_000
        self.write(capture)
        child = subprocess.Popen([TRACEKIT, *words], cwd=self.folder, stdout=subprocess.DEVNULL)
        while child.poll() is None and not has_file_open_in(child.pid, self.store.parent):
            time.sleep(0.001)
        child.send_signal(number)
        self.assertEqual(child.wait(), -number)

    def assert_nothing_is_left(self):
        self.assertEqual(sorted(os.listdir(self.folder)), [".tracekit-cache", "out.bin"])
        self.assertEqual(os.listdir(self.store.parent), [".gitignore"])

    def test_ctrl_c_removes_the_half_written_store_and_page(self):
        self.interrupt(signal.SIGINT, "flamegraph")
        self.assert_nothing_is_left()

    def test_a_kill_leaves_no_temporary_file(self):
        try:
            os.close(os.open(self.folder, os.O_TMPFILE | os.O_RDWR))
        except OSError:
            self.skipTest("this file system has no unnamed files")
        for words in (["flamegraph"], ["ingest"], ["transform", "pprof", "-o", "export"]):
            self.interrupt(signal.SIGKILL, *words)
            self.assert_nothing_is_left()

    def test_any_file_written_to_a_folder_clears_what_a_kill_left_there(self):
        left = [self.write(b"", ".tracekit-scratch-1"), self.write(b"half", ".tracekit-scratch-2")]
        left.append(self.write(b"half", ".tracekit-cache/.tracekit-scratch-3"))
        with open(self.write(b"in use", ".tracekit-scratch-4")) as in_use:
            fcntl.flock(in_use, fcntl.LOCK_EX)
            self.run_tool("flamegraph")
            self.assertTrue(os.path.exists(in_use.name))
        self.assertEqual([path for path in left if path.exists()], [])


class Kept(StoreCase):
    def setUp(self):
        super().setUp()
        self.run_tool("ingest", "-o", "run.tkdb")

    def change(self, statements):
        db = sqlite3.connect(self.folder / "run.tkdb")
        db.executescript(statements)
        db.close()

    def test_it_needs_no_capture_and_counts_once_beside_it(self):
        self.assertEqual(self.stacks("run.tkdb", "out.bin", "./out.bin"), {"main>grow": 1000})
        self.capture.unlink()
        self.assertEqual(
            self.stacks("run.tkdb", "--snapshots", "2:3", "--leaks"), {"main>grow": 200}
        )

    def test_other_shaping_options_are_a_usage_error(self):
        self.assertIn("made with", self.refused("info", "run.tkdb", "--max-memory-records", 5))

    def test_stock_sqlite_reads_the_views(self):
        db = sqlite3.connect(self.folder / "run.tkdb")
        self.addCleanup(db.close)
        self.assertEqual(
            db.execute("SELECT function, bytes, count, stack FROM leaks").fetchall(),
            [("grow", 1000, 10, "main;grow")],
        )
        self.assertEqual(
            db.execute("SELECT depth, function FROM site_frames ORDER BY 1").fetchall(),
            [(0, "grow"), (1, "main")],
        )
        self.assertEqual(db.execute("SELECT sum(value) FROM changes").fetchone(), (1000,))

    def assert_refused(self, clean, statements, words, *commands):
        with self.subTest(statements):
            self.write(clean, "run.tkdb")
            self.change(statements)
            for command in ("summary", "--leaks", "--snapshots", "1:9"), ("ingest",), *commands:
                self.assertRegex(self.refused(*command, "run.tkdb"), f"run.tkdb.*{words}")

    def test_a_store_of_another_shape_is_refused_in_either_layout(self):
        endless = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n)"
        endless += " SELECT id, 1, 2, 0 FROM n"
        for clean in (self.folder / "run.tkdb").read_bytes(), self.store.read_bytes():
            for statements, words in (
                ("ALTER TABLE label ADD COLUMN more AS (hex(zeroblob(9)))", "has been altered"),
                ("PRAGMA user_version = 3", "version 3"),
                ("PRAGMA user_version = 0", "version 0"),
                ("PRAGMA application_id = 1", "not a tracekit store"),
                ("DELETE FROM epoch WHERE id = 1", "damaged"),
                (f"DROP TABLE epoch; CREATE VIEW epoch AS {endless}", ""),
            ):
                self.assert_refused(clean, statements, words, ("sql", "SELECT * FROM leaks"))

    def test_tampered_plain_rows_are_refused(self):
        clean = (self.folder / "run.tkdb").read_bytes()
        for statements in (
            "UPDATE stack SET parent_id = id",
            "UPDATE stack SET frame_id = 99",
            "DELETE FROM stack WHERE id = 1",
            "UPDATE site SET context_id = 99",
            "UPDATE site SET id = id + 1",
            "UPDATE thread SET process_id = 1",
            "UPDATE fact SET process_id = -1",
            "DELETE FROM thread",
            "DELETE FROM process",
            "DELETE FROM process_metric",
            "UPDATE lifetime SET site_id = 5",
            "UPDATE lifetime SET born_id = born_id + 100",
        ):
            self.assert_refused(clean, statements, "damaged")

    def test_a_query_ends_on_stacks_and_labels_that_go_in_a_circle(self):
        self.change(
            "UPDATE stack SET parent_id = id; UPDATE context SET label_id = 1;"
            "INSERT INTO label VALUES (1, 1, 'key', 'value', '')"
        )
        for view in "site_frames", "site_labels", "leaks":
            rows = self.json("sql", "--json", f"SELECT * FROM {view}", "run.tkdb")
            self.assertEqual(len(rows), 1)

    def test_tampered_packed_rows_are_refused(self):
        clean = self.store.read_bytes()
        for statements in (
            "UPDATE stack_block SET digits = '00000000000000000000000100000001'",
            "UPDATE stack_block SET digits = 'not digits at all'",
            "UPDATE site_block SET digits = '0000000100000099'",
            "UPDATE packed SET site_base = 5",
            "UPDATE site_block SET digits = x'0100000063000000'",
            "UPDATE site_block SET digits = x'01000000'",
            "UPDATE packed SET entries = 1, site_digits = x'000000000000000000'",
            "UPDATE packed SET entries = 2, site_digits = x'000000'",
            "UPDATE packed SET value_digits = '1x'",
            "UPDATE packed SET entries = 2, value_digits = '123'",
            "UPDATE packed SET entries = 0",
            "UPDATE packed SET entries = 513",
            "UPDATE packed SET entries = 512, site_digits = ''",
            "UPDATE packed SET born_base = 1 << 32",
        ):
            self.assert_refused(clean, statements, "damaged", ("sql", "SELECT * FROM leaks"))


class Sql(StoreCase):
    def test_rows_come_as_a_table_json_or_csv(self):
        query = "SELECT '=' || function AS name, -bytes AS bytes FROM peak"
        self.assertEqual(self.run_tool("sql", query).stdout, "name   bytes\n=grow  -1000\n")
        self.assertEqual(self.json("sql", "--json", query), [{"name": "=grow", "bytes": -1000}])
        self.assertEqual(
            self.run_tool("sql", "--csv", query).stdout, "name,bytes\r\n'=grow,-1000\r\n"
        )

    def test_nothing_can_be_written(self):
        for query in (
            "DELETE FROM site",
            "ATTACH 'x.db' AS x",
            "VACUUM INTO 'x.db'",
            "SELECT 1; SELECT 2",
        ):
            self.assertIn("sql:", self.refused("sql", query))
        self.assertFalse((self.folder / "x.db").exists())
        self.assertEqual(self.peak(), 1000)


class QueryCache(StoreCase):
    def setUp(self):
        super().setUp()
        self.plain = self.store.with_name("out.bin.plain")

    def left(self, *words):
        return self.json("sql", "--json", "SELECT sum(bytes) AS n FROM leaks", *words)[0]["n"]

    def test_a_capture_is_converted_once_and_a_failed_query_keeps_the_result(self):
        self.assertEqual(self.left(), 1000)
        first = self.plain.stat().st_ctime_ns
        self.assertIn("overflow", self.refused("sql", "SELECT abs(-1 << 63)"))
        self.assertEqual((self.peak(), self.left()), (1000, 1000))
        self.assertEqual(self.plain.stat().st_ctime_ns, first)

    def test_it_follows_its_captures_and_options(self):
        self.write(growing(10, size=7), "other.bin")
        self.assertEqual((self.left(), self.left("out.bin", "other.bin")), (1000, 1070))
        self.write(growing(20, size=7), "other.bin")
        self.assertEqual(self.left("out.bin", "other.bin"), 1140)
        self.write(growing(20))
        self.assertEqual(self.left(), 2000)
        epochs = self.json("sql", "--json", "SELECT * FROM timeline", "--max-memory-records", 5)
        self.assertEqual(len(epochs), 6)

    def test_a_truncated_or_foreign_one_is_rebuilt(self):
        self.left()
        for content in (self.plain.read_bytes()[:20000], self.store.read_bytes(), b""):
            self.plain.write_bytes(content)
            self.assertEqual(self.left(), 1000)

    def test_it_is_no_easier_to_read_than_any_of_its_captures(self):
        self.write(growing(3), "secret.bin").chmod(0o600)
        self.left("out.bin", "secret.bin")
        self.assertEqual(self.store.with_name("out.bin.merged").stat().st_mode & 0o777, 0o600)

    def test_no_store_and_a_kept_store_leave_nothing(self):
        self.run_tool("ingest", "--no-store", "-o", "run.tkdb")
        self.assertEqual((self.left("--no-store"), self.left("run.tkdb")), (1000, 1000))
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.bin", "run.tkdb"])


class Released(Case):
    def released(self, name):
        return self.write(gzip.decompress((FIXTURES / f"store/{name}.gz").read_bytes()), name)

    def test_version_1_keeps_the_columns_and_rows_of_its_own_views(self):
        views = "peak leaks totals sites site_frames site_labels timeline lifetimes changes rises"
        for name in "v1.tkdb", "v1-thinned.tkdb":
            path = self.released(name)
            self.run_tool("ingest", "-f", path, "-o", "new.tkdb")
            for view in *views.split(), "sizes":
                with self.subTest(name=name, view=view):
                    columns, rows = select(path, view)
                    self.assertEqual(select(self.folder / "new.tkdb", view), (columns, rows))
                    found = self.json("sql", "--json", f"SELECT * FROM {view}", path)
                    self.assertCountEqual(found, [dict(zip(columns, row)) for row in rows])
            old, new = (select(self.folder / file, "facts")[1] for file in (name, "new.tkdb"))
            self.assertLess(set(old), set(new))

    def test_version_1_opens_where_nothing_can_be_written_and_stays_as_it_was(self):
        path = self.released("v1.tkdb")
        before = path.read_bytes()
        self.write(b"in the way, even for root", ".tracekit-cache")
        path.chmod(0o444)
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o755)
        growing = self.json("sql", "--json", "SELECT function FROM verdicts LIMIT 1", path)
        self.assertEqual(growing, [{"function": "leak"}])
        self.assertEqual(sum(self.stacks(path).values()), 9_420_177)
        self.assertEqual(path.read_bytes(), before)
        self.assertEqual(sorted(os.listdir(self.folder)), [".tracekit-cache", "v1.tkdb"])

    def test_the_migration_supplies_the_facts_that_version_1_lacks(self):
        path = self.released("v1.tkdb")
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.executescript("INSERT INTO fact VALUES ('negative_values', '1')")
        facts = self.run_tool("sql", "--csv", "SELECT * FROM facts", path).stdout.split()
        for fact in "high_slack_bytes,'-1", "signed_metric,peak", "signed_metric,leaks":
            self.assertIn(fact, facts)

    def test_a_thinned_store_of_version_1_opens_whole(self):
        path = self.write(gzip.decompress((FIXTURES / "store/v1-thinned.tkdb.gz").read_bytes()))
        leak = "main>leak>dumps>encode>iterencode"
        for metric in ("growth", "leaks"):  # an epoch is 4 snapshots, and each leaks 20 kB
            found = self.stacks(path, "--metric", metric, "--snapshots", "10:12")
            self.assertEqual(found[leak], 240_000)
        self.assertEqual(self.stacks(path, "--snapshots", "8:8")["serve>spike"], 8_000_000)
        query = "SELECT min(born) AS first, max(born) AS last, max(died) AS died FROM lifetimes"
        self.assertEqual(
            self.json("sql", "--json", query, path), [{"first": 0, "last": 15, "died": 15}]
        )

    def test_a_store_of_version_1_opens_whole(self):
        path = self.write(gzip.decompress((FIXTURES / "store/v1.tkdb.gz").read_bytes()), "v1.tkdb")
        totals = {
            "peak": 9_420_177,
            "leaks": 1_860_285,
            "allocated": 15_541_770,
            "temporary": 180_000,
            "growth --snapshots 30:31": 8_040_010,
            "leaks --snapshots 10:11": 240_021,
            "peak --snapshots 0:0": 283_000,
            "leaks --thread worker": 500_285,
        }
        for words, expected in totals.items():
            found = self.stacks(path, "--metric", *words.split())
            self.assertEqual(sum(found.values()), expected, words)
        self.assertEqual(
            self.stacks(path, "--leaks")["main>leak>dumps>encode>iterencode"], 1_200_000
        )
        self.assertEqual(self.json("leaks", "--json", path)["sites"][0]["function"], "leak")
        self.assertIn("</html>", self.run_tool("flamegraph", path, "-o", "-").stdout)
        largest = "SELECT stack, bytes FROM peak ORDER BY bytes DESC LIMIT 1"
        self.assertRegex(self.run_tool("sql", largest, path).stdout, "serve;spike +8000000")
        with contextlib.closing(sqlite3.connect(path)) as db:
            self.assertEqual(db.execute(largest).fetchall(), [("serve;spike", 8_000_000)])
