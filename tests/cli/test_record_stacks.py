"""What `tracekit record` makes of allocations, CPU time and an interpreter's calls."""

import os
import re
import shutil
import subprocess

from tests.support.case import ROOT
from tests.support.recording import RecordingCase, build

KIB_64 = 1 << 16


class Heap(RecordingCase):
    def run_case(self, *words, **options):
        self.record(build("record_heap.c"), *words, **options)

    def test_a_hundred_threads_of_a_hundred_blocks(self):
        self.run_case("threads")
        self.assertEqual(
            self.below("aligned_blocks", "--leaks"), {"aligned_blocks": (10_000_000, 10_000)}
        )
        threads = self.json("info", "--json")["processes"][0]["threads"]
        self.assertEqual(
            sorted(thread["name"] for thread in threads),
            sorted(["record_heap", *(f"worker-{i}" for i in range(100))]),
        )
        self.assertEqual(self.total("aligned_blocks", "--leaks", "--thread", "worker-7"), 100_000)

    def test_each_function_is_recorded_and_failures_are_not(self):
        self.run_case("family")
        self.assertEqual(self.below("family", "--leaks"), {"family": (7_654_341, 7)})
        kinds = self.json("stats", "--json", "-o", "-")["allocator_type_distribution"]
        self.assertEqual(
            kinds,
            {"MALLOC": 3, "CALLOC": 1, "REALLOC": 1, "ALIGNED_ALLOC": 1, "MEMALIGN": 1,
             "VALLOC": 1, "PVALLOC": 1},
        )

    def test_inlined_calls_have_their_lines_and_the_recorder_has_no_frame(self):
        self.run_case("inlined")
        ((frames, value, _),) = self.export("--leaks", "--all-frames")
        self.assertEqual(value, 111)
        self.assertEqual(frames[0]["function"], "_start")
        lines = (ROOT / "tests/programs/record_heap.c").read_text().splitlines()
        self.assertEqual(
            [(frame["function"], lines[frame["line"] - 1].strip()) for frame in frames[-3:]],
            [("inlined", "outer();"), ("outer", "inner();"), ("inner", "KEEP(malloc(111));")],
        )
        self.assertEqual(self.stacks("--leaks"), {"main>inlined>outer>inner": 111})

    def test_deep_stacks_are_whole(self):
        for levels in 2048, 8000:
            self.run_case("deep", levels)
            self.assertEqual(self.stacks("--leaks"), {"main>deep" + ">recurse" * levels: 444})

    def test_a_deeper_stack_is_marked_where_it_is_cut(self):
        self.run_case("deep", 10_000)
        ((stack, value),) = self.stacks("--leaks").items()
        self.assertEqual(value, 444)
        self.assertRegex(stack, r"^\(frames left out\)(>recurse){8180,8192}$")

    def test_a_mapping_is_split_and_moved(self):
        self.run_case("mappings")
        self.assertEqual(
            self.stacks("--leaks", "--allocator", "mmap"),
            {"main>mappings>map_ten": 7 * KIB_64, "main>mappings>grow": 20 * KIB_64},
        )

    def test_addresses_that_pass_between_threads_are_never_misread(self):
        tunables = "glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0"
        self.run_case("reuse", env={**os.environ, "GLIBC_TUNABLES": tunables})
        self.assertEqual(self.below("churn", "--leaks"), {"churn": (8000 * 400, 8000)})
        live = set()
        for kind, address in re.findall(
            r"^(ALLOCATE|FREE) address=(\w+)", self.run_tool("parse").stdout, re.M
        ):
            self.assertEqual(address in live, kind == "FREE")
            live ^= {address}

    def test_odd_frames_unwind_as_libgcc_unwinds_them(self):
        self.run_case("odd_frames")
        dump = self.run_tool("parse").stdout
        depths = [0]
        for parent in re.findall(r"^NATIVE_NODE parent=(\d+)", dump, re.M):
            depths.append(depths[int(parent)] + 1)
        blocks = re.findall(r"^ALLOCATE \S+ size=1000(\d\d\d) node=(\d+)", dump, re.M)
        self.assertEqual(len(blocks), 20)
        self.assertEqual([depths[int(node)] for _, node in blocks], [int(n) for n, _ in blocks])
        self.assertEqual(len({node for _, node in blocks}), 2)

    def test_a_coroutine_has_a_stack_of_its_own(self):
        self.run_case("coroutine")
        found = self.below("in_coroutine", "--leaks")
        self.assertEqual(found, {"in_coroutine>recurse>recurse>recurse": (666, 3)})

    def test_code_without_unwind_tables_is_passed_by_its_frame_pointers(self):
        tableless = "-fno-asynchronous-unwind-tables"
        self.record(build("record_heap.c", tableless, "-fno-omit-frame-pointer"), "deep", 5)
        self.assertEqual(self.below("main", "--leaks"), {"main>deep" + ">recurse" * 5: (444, 2)})
        self.record(build("record_heap.c", tableless, "-fomit-frame-pointer"), "threads")
        self.assertEqual(self.total("aligned_blocks", "--leaks"), 10_000_000)

    def test_a_wrong_unwind_table_ends_the_stack_and_not_the_program(self):
        self.run_case("wrong_table")
        found = self.below("misdescribed", "--leaks")
        self.assertEqual(found, {"misdescribed>leaf_block": (50, 2)})

    def test_a_frame_that_is_found_through_another_register_is_passed(self):
        self.run_case("other_register")
        found = self.below("main", "--leaks")
        self.assertEqual(found, {"main>other_register>based_on_rbx>leaf_block": (50, 2)})

    def test_another_build_is_refused_by_its_id(self):
        shutil.copy(build("record_heap.c"), self.folder / "app")
        self.record("./app", "inlined")
        shutil.copy(build("record_heap.c", "-Wl,--build-id=0x1234"), self.folder / "app")
        done = self.run_tool("tree", "--leaks")
        self.assertIn("app: not the build that was recorded", done.stderr)
        self.assertNotIn("inner", done.stdout)

    def test_a_program_at_a_fixed_address_and_without_an_id_is_named(self):
        self.record(build("record_heap.c", "-no-pie", "-Wl,--build-id=none"), "inlined")
        self.assertEqual(self.stacks("--leaks"), {"main>inlined>outer>inner": 111})

    def test_new_belongs_to_its_caller_and_exceptions_still_work(self):
        self.assertEqual(self.record(build("record_new.cc")).stdout, "caught\n")
        found = self.stacks("--leaks", "--focus", "stock")
        self.assertEqual(found, {"main>shop::stock(int)": 1 + 20 + 4000 + 384})


class Cpu(RecordingCase):
    def assert_near(self, value, expected):
        self.assertAlmostEqual(value, expected, delta=expected / 10)

    def test_two_seconds_of_spinning_give_five_hundred_samples(self):
        self.record("--cpu", build("record_cpu.c"), "two_seconds")
        self.assert_near(self.total("main", "--metric", "samples"), 500)
        self.assert_near(self.total("first"), 1.5e9)
        self.assert_near(self.total("second"), 0.5e9)
        self.assertEqual(self.total("second", "--to", "1s"), 0)
        self.assertEqual(
            self.json("info", "--json")["metrics"],
            [{"name": "samples", "unit": "count", "timeline": True},
             {"name": "cpu-time", "unit": "nanoseconds", "timeline": True}],
        )

    def test_threads_are_sampled_whatever_the_program_does_with_signals(self):
        self.record("--cpu", "--rate", 1000, build("record_cpu.c"), "unfriendly")
        for worker in "posix_worker", "c11_worker":
            self.assertTrue(100 < self.total(worker, "--metric", "samples") < 250)
        self.assertNotIn("libtracekit", self.run_tool("parse").stdout)

    def test_samples_inside_the_loader_and_the_allocator_do_not_hang(self):
        self.record("--cpu", "--rate", 10_000, build("record_cpu.c"), "locks")
        self.assertTrue(self.json("info", "--json")["complete"])
        self.assertGreater(self.total("load_and_allocate"), 0.2e9)

    def test_a_stripped_program_has_a_row_for_each_function(self):
        program = build("record_cpu.c")
        symbols = subprocess.run(["nm", program], capture_output=True, text=True).stdout
        start = int(re.search(r"(\w+) t spin\b", symbols)[1], 16)
        subprocess.run(["strip", "-o", self.folder / "bare", program], check=True)
        self.record("--cpu", "--follow-fork", "./bare", "forks")
        self.assertGreater(self.total(f"bare+{start:#x}", *self.children()), 0.15e9)

    def test_a_followed_child_is_sampled(self):
        self.record("--cpu", "--follow-fork", build("record_cpu.c"), "forks")
        self.assertEqual(self.total("spin"), 0)
        self.assertGreater(self.total("spin", *self.children()), 0.1e9)


class Interpreter(RecordingCase):
    def run_case(self, name, *options):
        self.record(*options, build("record_frames.c"), name)
        return self.stacks("--leaks")

    def run_example(self, *options):
        program = build("examples/interpreter.c", f"-I{ROOT}/tracer")
        script = ROOT / "examples/orders.tiny"
        self.assertEqual(self.record(*options, program, script).stdout, "6765\n")

    def script_stacks(self, *words):
        """Without the evaluator's own frames."""
        return self.stacks(*words, "--hide", "^(call|evaluate|attempt)$")

    def test_the_example_has_recursive_functions_above_a_native_one(self):
        self.run_example()
        self.assertEqual(
            self.script_stacks("--leaks", "--focus", "builtin_keep"),
            {"main>main>store_orders>store_orders>store_orders>builtin_keep": 50_000,
             "main>main>report_error>builtin_keep": 700},
        )
        top = self.json("leaks", "--json", "--all")["sites"][0]
        self.assertEqual((top["function"], top["line"]), ("store_orders", 10))

    def test_so_do_its_cpu_samples(self):
        self.run_example("--cpu")
        stacks = self.script_stacks("--focus", "builtin_work")
        self.assertTrue(stacks)
        for stack in stacks:
            self.assertRegex(stack, r"^main>main(>fib){10,20}>builtin_work$")

    def test_calls_go_between_inlined_functions(self):
        self.assertEqual(
            self.run_case("inlines"),
            {"main>inlines>OUTER>inlined_call>INNER>builtin>allocate": 1,
             "main>inlines>allocate": 20},
        )

    def test_one_native_function_runs_many_calls(self):
        self.assertEqual(
            self.run_case("bytecode"),
            {"main>bytecode>A>B>allocate": 1, "main>bytecode>A>allocate": 4020,
             "main>bytecode>A>(frames left out)>allocate": 300},
        )
        (frames,) = [frames for frames, value, _ in self.export("--leaks") if value == 1]
        self.assertEqual(
            [(frame["file"], frame["line"], frame["kind"]) for frame in frames[2:4]],
            [("script", 5, "other"), ("script", 77, "other")],
        )

    def test_missed_leaves_leave_no_trace(self):
        self.assertEqual(self.run_case("jumps"), {"main>jumps>CATCHER>roomy>allocate": 1})

    def test_pauses_nest_and_frees_are_still_seen(self):
        self.run_case("pauses")
        self.assertEqual(self.stacks("--leaks", "--ignore", "puts"), {"main>pauses>allocate": 300})

    def test_codes_stay_valid_in_a_child(self):
        self.run_case("forks", "--follow-fork")
        found = self.stacks("--leaks", *self.children())
        self.assertEqual(found, {"main>forks>FORKER>allocate": 20})

    def test_the_header_needs_no_library_however_it_is_built(self):
        for flags, recorded in (
            ((), "recorded\n"),
            (("-fno-pie", "-no-pie"), "recorded\n"),
            (("-DTRACEKIT_DISABLE",), "alone\n"),
        ):
            program = build("record_frames.c", *flags)
            self.assertEqual(subprocess.check_output([program, "pauses"]), b"alone\n")
            self.assertEqual(self.record(program, "pauses").stdout, recorded)
