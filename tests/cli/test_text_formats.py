from tests.support.case import Case

CALLERS = "\t 1428 leaf+0x26 (/srv/app)\n\t 2724a main+0x7a (/srv/app)\n\n"


class Folded(Case):
    def test_py_spy_frames_are_split(self):
        self.write("f (C:\\a (x86)\\b.py:8);deflate (libz.so.1);g(int) (int);read_[k] 3\n")
        [(frames, value, _)] = self.export()
        self.assertEqual(
            [(f["function"], f["file"], f["line"], f["kind"]) for f in frames],
            [("f", "C:\\a (x86)\\b.py", 8, "python"), ("deflate", "libz.so.1", 0, "native"),
             ("g(int) (int)", "", 0, "other"), ("read_[k]", "", 0, "native")],
        )

    def test_thread_and_process_roots_select(self):
        process = 'process 9:"python -c a; b"'
        self.write(f"{process};thread (7): loader;f 1\n[pool tid=8];g 2\n")
        wanted = {f"{process}>thread (7): loader>f": 1}
        self.assertEqual(self.stacks("--thread", "loader"), wanted)
        self.assertEqual(self.stacks("--label", "pid=9"), wanted)
        self.assertEqual(self.stacks("--thread", "8"), {"[pool tid=8]>g": 2})

    def test_good_lines_are_read_and_the_others_counted(self):
        self.write("#\r\na;b 5000000000\r\nrubbish\r\n 2\r\na;b; 1\r\na;c 1,5\r\nworker 1\t4\r\n")
        self.assertEqual(self.stacks(), {"a>b": 5000000001, "": 2, "worker 1": 4})
        self.assertRegex(self.run_tool("info").stderr, r"skipped 2 lines .*first is line 3")

    def test_fractions_keep_every_share(self):
        for counts, metric, values in [
            (("0.15", ".05"), "millionths", (150000, 50000)),
            (("1.5e+03", "2.5E-1"), "millionths", (1500000000, 250000)),
            (("3e-09", "1e-09"), "quadrillionths", (3000000, 1000000)),
            (("0.009", "0.001001"), "millionths", (9000, 1001)),
            (("0.009", "0.000999"), "billionths", (9000000, 999000)),
            (("3.0", "1e2"), "samples", (3, 100)),
            (("9000000000000.25", "1"), "samples", (9000000000000, 1)),
        ]:
            with self.subTest(counts):
                self.write("a;b {}\na;c {}\n".format(*counts))
                self.assertEqual(self.json("info", "--json")["default_metric"], metric)
                self.assertEqual(self.stacks(), dict(zip(("a>b", "a>c"), values)))

    def test_files_are_compared_and_merged_in_the_finest_unit_that_all_have(self):
        for name, count in [("whole", "3"), ("halves", "5.5"), ("tiny", "0.002")]:
            self.write(f"a;b {count}\n", name)
        for before, after, metric, change in [
            ("whole", "halves", "samples", 3), ("halves", "whole", "samples", -3),
            ("halves", "tiny", "millionths", -5498000), ("tiny", "halves", "millionths", 5498000),
        ]:
            with self.subTest(before=before, after=after):
                diff = self.json("diff", "--json", before, after)
                self.assertEqual((diff["metric"], diff["total"]["change"]), (metric, change))
        self.assertEqual(self.stacks("halves", "whole"), {"a>b": 9})
        self.assertIn("no metric", self.refused("diff", "whole", "halves", "--metric=millionths"))

    def test_joined_and_twice_converted_files_read_as_clean_ones(self):
        self.write(b"\xef\xbb\xbfa;b 3\r\r\n\xef\xbb\xbfa;b 4\r\r\n")
        self.assertEqual(self.stacks(), {"a>b": 7})

    def test_samples_are_rounded_so_that_the_total_holds(self):
        self.write("a;b 1.4\na;b 1.4\na;b 1.2\n")
        self.assertEqual(self.stacks("--metric", "samples"), {"a>b": 4})
        self.assertIn("rounded", self.run_tool("info").stderr)

    def test_two_counts_are_before_and_after(self):
        self.write("a;gone 5 0\na;grew 1 4\n")
        self.assertEqual(self.stacks(), {"a>grew": 4})
        self.assertEqual(self.stacks("--metric", "change"), {"a>gone": -5, "a>grew": 3})
        self.write("pid 1;f 0.5 0.25\npid 1;f;g 1 4\n")
        wanted = {"pid 1>f": -250000, "pid 1>f>g": 3000000}
        self.assertEqual(self.stacks("--metric", "change-millionths"), wanted)

    def test_a_number_that_ends_a_frame_is_no_count(self):
        for wanted in [
            {"process 12>thread 1234": 56, "process 13>thread 1301": 14},
            {"main>worker 0": 5, "main>worker 1": 0},
            {"main>line 7": 5, "main>exit": 1},
        ]:
            with self.subTest(wanted):
                self.write("".join(f"{s.replace('>', ';')} {n}\n" for s, n in wanted.items()))
                self.assertEqual(self.stacks(), {s: n for s, n in wanted.items() if n})
                self.assertEqual(self.run_tool("info").stderr, "")

    def test_two_numbers_that_may_be_either_can_be_read_both_ways(self):
        self.write("a;shard 7 5\na;port 80 90\n")
        self.assertEqual(self.stacks(), {"a>shard 7": 5, "a>port 80": 90})
        self.assertEqual(self.stacks("--metric", "after"), {"a>shard": 5, "a>port": 90})
        self.assertEqual(self.stacks("--metric", "change"), {"a>shard": -2, "a>port": 10})
        self.assertIn("two numbers", self.run_tool("info").stderr)

    def test_stacks_need_no_callers_and_may_follow_a_banner(self):
        flat = {"main": 1, "<module>": 2, "v<int, long>::at(int) const": 3, "0x4011a0": 4}
        self.write("".join(f"{frame} {n}\n" for frame, n in flat.items()))
        self.assertEqual(self.stacks(), flat)
        self.assertIn("no line has a caller", self.run_tool("info").stderr)
        banner = "Sampling at 49 Hertz.\nHit Ctrl-C to end.\n"
        self.assertEqual(self.stacks(self.write(f"{banner}a;b 1\n")), {"a>b": 1})
        self.refused("info", self.write(f"{banner}Done.\na;b 1\n"))

    def test_a_diff_shows_stacks_that_only_one_side_has(self):
        before, after = self.write("a;gone 5\na;b -2\n", "1"), self.write("a;new 5\na;b 1\n", "2")
        rows = self.json("diff", "--json", before, after)["stacks"]
        self.assertEqual(
            {row["frames"][-1]["function"]: (row["before"], row["after"]) for row in rows},
            {"gone": (5, 0), "new": (0, 5), "b": (-2, 1)},
        )

    def test_any_bytes_in_a_name_stay_text(self):
        self.write(b"a;caf\xe9\x1b[2J</script> 1\n")
        self.assertEqual(self.stacks(), {"a>caf\\xe9\x1b[2J</script>": 1})
        for command in "summary", "parse":
            self.assertIn("caf\\xe9\\x1b[2J</script>", self.run_tool(command).stdout)

    def test_a_stack_may_be_very_deep(self):
        self.write(";".join(f"f{n}" for n in range(30000)) + " 2\n")
        self.assertEqual([(len(frames), n) for frames, n, _ in self.export()], [(30000, 2)])

    def test_a_cut_line_and_an_overflow_are_named(self):
        for cut in "a;b 1\na;", "a;b 1\na;c 2":
            self.assertIn("cut short", self.run_tool("info", self.write(cut)).stderr)
        self.assertIn("limit of 2^62", self.refused("info", self.write(f"a;b {10**30}\n")))


class PerfScript(Case):
    def test_any_field_of_the_header_may_be_missing(self):
        for header in [
            "web: io 1 12/34 [003] 815.680062:    2004008 cpu-clock:u: ",
            "web: io 1 34 815.680062000: sched:sched_switch: add 1 ==> next",
            "io 1    34    2004008 cycles: ",
            "io 1    34 cycles: ",
            "io 1    34",
            "io 1    34    2004008 ",
            "io 1 34 [003] U     815.680062: cycles: ",
            "#io 1    34",
            "#io 1    34 cycles: ",
            "# io 1    34 815.680062: cycles: ",
        ]:
            with self.subTest(header):
                self.write(f"# captured on: a day\n{header}\n{CALLERS}" * 2)
                self.assertEqual(self.stacks("--thread", "34"), {"main>leaf": 2})
                [thread] = self.json("info", "--json")["processes"][0]["threads"]
                self.assertTrue(thread["name"].endswith("io 1"))

    def test_so_may_the_header_or_the_call_graph(self):
        self.assertEqual(self.stacks(self.write(CALLERS * 2)), {"main>leaf": 2})
        self.assertEqual(self.stacks(self.write("   1428 leaf (/srv/app)\n" * 2)), {"leaf": 2})
        padded = "    dd  7  1.000001:  5 cycles:  1428 leaf+0x1 (/srv/app)\n"
        self.assertEqual(self.stacks(self.write(padded * 2), "--thread", "dd"), {"leaf": 2})

    def test_frames_keep_their_names_binaries_and_lines(self):
        self.write(
            "app 1 1.0: cycles:\n"
            "\t 10 operator()+0x1 (inlined)\n"
            "\t 10 f(int, char) const+0x1 (/srv/app (deleted))\n  f.cpp:12\n"
            "\t 20 [unknown] (/lib/libz.so)\n"
            "\t 30 py::Shop.price:/srv/shop.py+0x6 (/tmp/perf-1.map)\n"
        )
        [(frames, _, _)] = self.export()
        self.assertEqual(
            [(f["function"], f["file"], f["line"], f.get("module")) for f in frames],
            [("Shop.price", "/srv/shop.py", 0, None), ("[libz.so]", "", 0, "/lib/libz.so"),
             ("f(int, char) const", "f.cpp", 12, "/srv/app (deleted)"),
             ("operator()", "", 0, "/srv/app (deleted)")],
        )

    def test_the_interpreter_is_shown_when_there_is_nothing_else(self):
        self.write("python 1 1.0: cycles:\n\t 10 _PyObject_Malloc (/usr/bin/python3.11)\n")
        self.assertEqual(self.stacks(), {"_PyObject_Malloc": 1})

    def test_events_are_not_added_together(self):
        events = "100 cpu-clock", "7 page-faults", "200 cpu-clock"
        self.write("".join(f"app 1 1.0: {event}:\n{CALLERS}" for event in events))
        wanted = {"samples": 2, "cpu-clock": 300, "page-faults-samples": 1, "page-faults": 7}
        for metric, value in wanted.items():
            self.assertEqual(self.stacks("--metric", metric), {"main>leaf": value})
        self.assertIn("counts only cpu-clock", self.run_tool("summary").stderr)

    def test_timestamps_give_a_timeline(self):
        times = {"500.000": "early", "500.001": "early", "502.0": "late", "502.5": "late"}
        self.write("".join(f"app 1 {at}: cycles: 10 {f} (/srv/app)\n" for at, f in times.items()))
        self.assertEqual(self.stacks("--to", "1s"), {"early": 2})
        self.assertEqual(self.stacks("--from", "1s"), {"late": 2})

    def test_stray_lines_do_not_split_a_sample(self):
        stray = CALLERS.replace("\n", "\nWarning: lost 3 chunks\n", 1)
        self.write(f"app 1 1.0: cycles:\n{stray}garbled header\n{CALLERS}")
        self.assertEqual(self.stacks(), {"main>leaf": 1})
        self.assertIn("skipped 2 lines", self.run_tool("info").stderr)

    def test_events_that_perf_lost_are_counted_in_a_warning(self):
        self.write(f"app 1 1.0: cycles:\n{CALLERS}" + "app 1 1.5: PERF_RECORD_LOST lost 250\n" * 2)
        self.assertEqual(self.stacks(), {"main>leaf": 1})
        self.assertIn("perf lost 500 events", self.run_tool("info").stderr)

    def test_a_sample_that_is_cut_is_left_out(self):
        sample = f"app 1 1.0: cycles:\n{CALLERS}"
        self.write(sample + "app 1 1.5: PERF_RECORD_EXIT(1:1)\n" + sample[:-12])
        self.assertEqual(self.stacks(status=3), {"main>leaf": 1})

    def test_a_whole_last_line_needs_no_newline(self):
        head = "app 1 1.0: cycles:\n\t 10 f (/srv/app)\n"
        for last in "\t 0 [unknown] ([unknown])", "\t 9 g (inlined)", "  f.c:12", " insn: f3 a4":
            with self.subTest(last):
                wanted = self.stacks(self.write(f"{head}{last}\n"))
                self.assertEqual(self.stacks(self.write(head + last)), wanted)
        for cut in "\t  ", "\t 0 [unknown]", "\t 0 [unknown] ([unkn":
            with self.subTest(cut):
                self.write(f"{head}\n{head}{cut}")
                self.assertEqual(self.stacks(status=3), {"f": 1})

    def test_a_thread_may_be_named_like_a_comment(self):
        self.write(f"# cpus : 2\n#\napp 1 1.0: cycles:\n{CALLERS}#pool 2 1.1: cycles:\n{CALLERS}")
        self.assertEqual(self.stacks(), {"main>leaf": 2})
        self.assertEqual(self.stacks("--thread", "#pool"), {"main>leaf": 1})

    def test_added_fields_are_neither_samples_nor_frames(self):
        for added in [
            " insn: 48 01 d0", " ilen: 3 insn: 48 01 d0", " ABI:2    AX:0x41bc2 ",
            " 0x4011a0/0x401370/P/-/-/0 ", "       1234a5000", " IPC: 0.50 (4/8)", "\n|12   n++;",
        ]:
            header = "app 1 1.0: 5 cycles:"
            for sample, stack in [
                (f"{header}\n{CALLERS[:-1]}{added}\n", "main>leaf"),
                (f"{header} {'1428':>17} leaf+0x26 (/srv/app){added}\n", "leaf"),
            ]:
                with self.subTest(sample):
                    self.write(sample * 2)
                    self.assertEqual(self.stacks(), {stack: 2})
                    self.assertEqual(self.run_tool("info").stderr, "")

    def test_a_frame_is_found_by_its_column(self):
        for fields in [
            "app 1 1.0: faults:     7f0012345000", "app 1 1.0: sched:sched_switch: add 1 ==> b",
            "             app     1", "  1.000000:", "             app    2000000",
        ]:
            with self.subTest(fields):
                self.write(f"{fields}  {'1428':>16} leaf+0x26 (/srv/app+0x428)\n" * 2)
                [([frame], value, _)] = self.export()
                self.assertEqual((frame["function"], frame["module"]), ("leaf", "/srv/app"))
                self.assertEqual(value, 2)

    def test_frames_need_no_indent(self):
        for module in " (/srv/app)", "":
            self.write(f"app 3071 cycles:\n4012ab leaf{module}\n40110c main{module}\n\n" * 2)
            self.assertEqual(self.stacks(), {"main>leaf": 2})
        self.write("node 1 cycles:\n4012ab Builtin: sort (/tmp/perf-1.map)\n")
        self.assertEqual(self.stacks(), {"Builtin: sort": 1})

    def test_the_cores_of_a_hybrid_cpu_are_counted_together(self):
        for small, big in ("cpu_atom", "cpu_core"), ("armv8_cortex_a53", "armv8_cortex_a72"):
            self.write("".join(f"app 1 1.0: 5 {c}/cycles/u:\n{CALLERS}" for c in (small, big, big)))
            wanted = {"samples": 3, "cycles:u": 15, f"{big}/cycles/u": 10}
            for metric, value in wanted.items():
                self.assertEqual(self.stacks("--metric", metric), {"main>leaf": value})
            self.assertEqual(self.run_tool("info").stderr, "")

    def test_uneven_periods_weigh_the_default_report(self):
        for last, wanted in (1000000, {"f": 4, "g": 1000000}), (4, {"f": 1, "g": 1}):
            self.write(f"app 1 1.0: 4 cycles: 10 f (/a)\napp 1 1.1: {last} cycles: 20 g (/a)\n")
            self.assertEqual(self.stacks(), wanted)

    def test_inlined_java_calls_are_frames_of_their_own(self):
        for frame, wanted in {
            "La/A;::f->La/B;::g->La/C;::h+0x11 (/tmp/perf-1.map)": "La/A;::f|La/B;::g|La/C;::h",
            "La/A;::operator->La/B;::g": "La/A;::operator|La/B;::g",
            "a.A::f->a.B::g (perf-1.map)": "a.A::f|a.B::g",
            "Handle::operator->() const (/tmp/perf-1.map)": "Handle::operator->() const",
            "RegExp:a->b (/tmp/perf-1.map)": "RegExp:a->b",
            "f<decltype(p->x)> (/srv/app)": "f<decltype(p->x)>",
        }.items():
            with self.subTest(frame):
                [(frames, _, _)] = self.export(self.write(f"java 1 1.0: cycles:\n\t 10 {frame}\n"))
                self.assertEqual("|".join(f["function"] for f in frames), wanted)
