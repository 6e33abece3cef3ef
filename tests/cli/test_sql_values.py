"""`sql` prints every value that a query gives."""

import math

from tests.support.case import Case


class SqlValues(Case):
    def setUp(self):
        super().setUp()
        self.write("main;load 1\n")

    def rows(self, query):
        return self.json("sql", "--json", query)

    def text(self, *words):
        return self.run_tool("sql", *words).stdout.split()

    def test_reals_read_back_exactly(self):
        query = "SELECT 1.0 / 3, 0.1 + 0.2, 1234567890123.5, 1e-7, 2.0, 9e999, -9e999"
        wanted = [1 / 3, 0.1 + 0.2, 1234567890123.5, 1e-7, 2.0, math.inf, -math.inf]
        self.assertEqual(repr(list(self.rows(query)[0].values())), repr(wanted))
        self.assertEqual(list(map(float, self.text("--csv", query)[-1].split(","))), wanted)

    def test_a_short_real_stays_short(self):
        self.assertEqual(self.text("--json", "SELECT 0.1 AS n"), ['[{"n":0.1}]'])

    def test_blobs_are_spelled_as_in_sql(self):
        query = "SELECT x'00ff41' AS b UNION ALL SELECT x''"
        self.assertEqual(self.rows(query), [{"b": "x'00ff41'"}, {"b": "x''"}])
        self.assertEqual(self.text(query), ["b", "x'00ff41'", "x''"])
        self.assertEqual(self.text("--csv", query), ["b", "x'00ff41'", "x''"])

    def test_text_goes_on_past_a_nul(self):
        self.assertEqual(self.rows("SELECT 'a' || char(0) || 'b' AS t, '' AS e, NULL AS n"),
                         [{"t": "a\\x00b", "e": "", "n": None}])

    def test_columns_of_one_name_get_keys_of_their_own(self):
        self.assertEqual(self.rows('SELECT 1 AS n, 2 AS n, 3 AS "n:1", 4 AS n'),
                         [{"n": 1, "n:2": 2, "n:1": 3, "n:3": 4}])
