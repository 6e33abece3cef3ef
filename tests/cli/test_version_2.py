"""The frozen captures and stores of format version 2. tests/fixtures/README.md says what ran."""

import gzip

from tests.support.case import FIXTURES, Case

KEPT_BYTES = 200 * 10_033  # app.py keeps 200 bytes objects of 10,000 bytes


class Version2(Case):
    def store(self, name):
        return self.write(gzip.decompress((FIXTURES / f"store/{name}.gz").read_bytes()), name)

    def assert_has_python_run(self, *words):
        found = self.json("leaks", "--json", *words)["findings"]
        [finding] = [one for one in found if one["holder"]["path"] == "app.KEPT[*]"]
        self.assertEqual(
            (finding["allocated_at"][0]["line"], finding["kept_at"][0]["line"]), (8, 9)
        )
        self.assertIn(
            {"name": "bytes", "count": 200, "bytes": KEPT_BYTES}, finding["holder"]["types"]
        )
        rows = self.json("peak", "--json", "--each", "test", *words)["rows"]
        left = {row["name"]: row["leaked_bytes"] for row in rows}
        for test in "app.py::first", "app.py::second":
            self.assertAlmostEqual(left[test], KEPT_BYTES / 2, delta=5000)

    def test_a_python_capture_has_its_lines_holders_and_labels(self):
        self.fixture("tracer/v2-python.bin")
        self.assert_has_python_run()
        info = self.json("info", "--json")
        self.assertEqual((info["complete"], info["peak_bytes"]), (True, 3_570_567))

    def test_a_native_capture_has_its_lost_blocks(self):
        self.fixture("tracer/v2-native.bin")
        self.assertEqual(self.json("leaks", "--json")["lost_bytes"], 300 * 4000)
        self.assertEqual(self.json("info", "--json")["leaked_bytes"], 4_220_472)

    def test_a_sampled_window_has_its_estimate(self):
        self.fixture("tracer/v2-sampled.bin")
        info = self.json("info", "--json")
        self.assertEqual((info["sample_bytes"], info["leaked_bytes"]), (32_768, 1_635_591))
        self.assertIn("is a window", info["warnings"][0])

    def test_a_capture_of_wall_time_has_its_waiting(self):
        self.fixture("tracer/v2-wall.bin")
        self.assertEqual(self.stacks("--metric", "wall-time")["<module>"], 1_401_196_110)

    def test_a_packed_store_opens_whole(self):
        path = self.store("v2-packed.tkdb")
        self.assert_has_python_run(path)
        self.assertEqual(sum(self.stacks(path).values()), 3_570_567)

    def test_a_plain_store_of_two_processes_opens_whole(self):
        path = self.store("v2.tkdb")
        self.assert_has_python_run(path)
        self.assertEqual(sum(self.stacks(path, "--leaks").values()), 3_541_932 + 4_220_472)
        found = self.json("sql", "--json", "SELECT holder FROM findings ORDER BY rank", path)
        self.assertEqual(
            [row["holder"] for row in found], ["sessions → *", "app.KEPT[*]", "(lost)"]
        )
