from tests.support.case import Case
from tests.support.profiles import heaptrack, pprof

PLAIN = {
    "_ZN6ledger4Book4postEi": "ledger::Book::post(int)",
    "__ZN6ledger4Book4postEi": "ledger::Book::post(int)",
    "_RNvNtCs4fqI2P2rA04_7harvest5field4plow": "harvest::field::plow",
    "_ZN7harvest4plow17h0123456789abcdefE": "harvest::plow",
    "_Z4postv@plt": "post()@plt",
    "_Z4postv_[k]": "post()_[k]",
    "_Reset": "_Reset",
}


class MangledNames(Case):
    def test_every_format_shows_them_demangled(self):
        for symbol, plain in PLAIN.items():
            for name, content in {
                "folded": f"main;{symbol} 16\n",
                "perf": f"app 1 1.0: cycles:\n\t 10 {symbol}+0x1 (/a)\n\t 20 main (/a)\n" * 16,
                "pprof": pprof([("samples", "count")], [(f"main;{symbol}", [16], {})]),
                "heaptrack": heaptrack("+ 0").replace("s 1 a", f"s {len(symbol):x} {symbol}"),
            }.items():
                with self.subTest(symbol, format=name):
                    self.assertEqual(self.stacks(self.write(content)), {f"main>{plain}": 16})

    def test_a_mangled_operator_new_is_left_out_of_heaptrack_stacks(self):
        self.write(heaptrack("+ 0").replace("s 1 a", "s 5 _Znwm"))
        self.assertEqual(self.stacks(), {"main": 16})


class Shares(Case):
    def test_a_net_total_has_none(self):
        samples = [("main;grow", [5000], {}), ("main;trim", [-4000], {})]
        self.write(pprof([("inuse_space", "bytes")], samples))
        for command in "summary", "tree":
            text = self.run_tool(command).stdout
            self.assertRegex(text, r"-4\.0 kB .*trim")
            self.assertNotIn("%", text)

    def test_the_files_other_metrics_keep_theirs(self):
        self.write("a;gone 5 0\na;grew 1 4\n")
        self.assertIn("100%", self.run_tool("summary").stdout)
        self.assertNotIn("%", self.run_tool("summary", "--metric", "change").stdout)
