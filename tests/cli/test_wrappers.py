"""Which line answers for a site: wrappers, library code and --hide."""

from tests.support.case import Case
from tests.support.recording import RecordingCase, build
from tests.support.writer import Capture, frames


class Native:
    """A heaptrack capture, with the part of Capture's interface that these tests use."""

    def __init__(self):
        self.lines = ["v 10400 2", "X app", "I 1000 100000"]
        self.ids = {"s": {}, "i": {}, "t": {}, "a": {}}

    def define(self, kind, *fields):
        text = " ".join(field if isinstance(field, str) else f"{field:x}" for field in fields)
        if text not in self.ids[kind]:
            self.ids[kind][text] = len(self.ids[kind]) + 1
            self.lines.append(f"{kind} {text}")
        return self.ids[kind][text]

    def allocate(self, spec, size):
        trace = 0
        for function, file, line in frames(spec):
            file = f"/srv/{function}.c" if isinstance(spec, str) else file
            names = [self.define("s", name) if name else 0 for name in ("/srv/app", function, file)]
            address = names[1] << 32 | names[2] << 16 | line
            trace = self.define("t", self.define("i", address, *names, line), trace)
        block = self.define("a", size, trace) - 1
        self.lines.append(f"+ {block:x}")
        return block

    def free(self, block):
        self.lines.append(f"- {block:x}")

    def bytes(self):
        return "\n".join([*self.lines, "c a", ""]).encode()


def callers(sizes, below="wrap", blocks=20, kept=(20,)):
    """Calls from the functions c0, c1 and so on, the first of which keep so many blocks."""
    kept = [*kept, *[0] * len(sizes)]
    return [(f"main:{i + 1}>c{i}>{below}", size, blocks, kept[i]) for i, size in enumerate(sizes)]


class Owners(Case):
    def owners(self, calls, *words, kind=Native):
        """The functions that answer for what was left. A call is (stack, size, blocks, kept)."""
        capture = kind()
        for stack, size, blocks, kept in calls:
            for _ in range(blocks - kept):
                capture.free(capture.allocate(stack, size))
        for stack, size, _, kept in calls:
            for _ in range(kept):
                capture.allocate(stack, size)
        self.write(capture.bytes())
        sites = self.json("leaks", "--json", "--no-store", *words)["sites"]
        return {site["function"] for site in sites if site["bytes"]}

    def test_a_wrapper_has_three_callers(self):
        self.assertEqual(self.owners(callers([100, 20, 900])), {"c0"})
        self.assertEqual(self.owners(callers([100, 900])), {"wrap"})

    def test_callers_sizes_must_differ_by_a_quarter(self):
        self.assertEqual(self.owners(callers([100, 100, 125])), {"c0"})
        self.assertEqual(self.owners(callers([100, 100, 124])), {"wrap"})

    def test_a_constructor_answers_however_many_call_it(self):
        self.assertEqual(self.owners(callers([48] * 20)), {"wrap"})

    def test_a_constructor_answers_between_a_wrapper_and_a_dispatcher(self):
        calls = [(f"main:{i}>c{i}>make>new{i % 3}>wrap", 16 << i % 3, 20, 20 * (i == 1))
                 for i in range(1, 10)]
        self.assertEqual(self.owners(calls), {"new1"})

    def test_inner_levels_need_no_callers_of_their_own_up_to_eight(self):
        for levels, owner in (8, "c0"), (9, "w8"):
            below = ">".join(f"w{i}" for i in range(levels))
            self.assertEqual(self.owners(callers([100, 20, 900], below)), {owner})

    def test_an_inner_level_is_a_wrapper_for_its_other_callers_too(self):
        calls = callers([100, 20, 900], "copy>wrap") + [("main:9>node>wrap", 48, 5, 5)]
        self.assertEqual(self.owners(calls), {"c0", "node"})

    def test_a_function_with_several_allocating_lines_needs_six_callers(self):
        for count, owner in (6, "c0"), (5, "wrap"):
            calls = callers([100 * (i + 1) for i in range(count)]) + [("main>wrap:2", 8, 1, 0)]
            self.assertEqual(self.owners(calls), {owner})

    def test_a_function_with_four_allocating_lines_is_no_wrapper(self):
        for lines, owner in (3, "c0"), (4, "wrap"):
            calls = callers([100 * (i + 1) for i in range(9)])
            calls += [(f"main>wrap:{line + 1}", 8, 1, 0) for line in range(1, lines)]
            self.assertEqual(self.owners(calls), {owner})

    def test_a_constructor_answers_for_the_parts_whose_size_varies(self):
        calls = callers([100 * (i + 1) for i in range(9)]) + callers([48] * 9, "wrap:2")
        self.assertEqual(self.owners(calls), {"wrap"})

    def test_a_function_whose_callers_all_keep_a_like_share_answers(self):
        sizes, each = [100, 200, 300], {"c0", "c1", "c2"}
        self.assertEqual(self.owners(callers(sizes, blocks=40, kept=[39, 10, 10])), {"wrap"})
        self.assertEqual(self.owners(callers(sizes, blocks=40, kept=[40, 10, 10])), each)
        self.assertEqual(self.owners(callers(sizes, kept=[8, 8, 8])), {"wrap"})
        self.assertEqual(self.owners(callers(sizes, kept=[8, 8, 7])), each)

    def test_sizes_four_times_apart_or_six_callers_outweigh_that(self):
        self.assertEqual(self.owners(callers([100, 200, 399], kept=[20] * 3)), {"wrap"})
        self.assertIn("c0", self.owners(callers([100, 200, 400], kept=[20] * 3)))
        self.assertEqual(self.owners(callers([100] * 4 + [200], kept=[20] * 5)), {"wrap"})
        self.assertIn("c0", self.owners(callers([100] * 5 + [200], kept=[20] * 6)))

    def test_the_line_that_resizes_one_block_for_all_callers_answers(self):
        def owners(small, held=1):
            earlier = [(f"main>c{i % 3}>wrap", size, 1, 0) for i, size in enumerate(small)]
            return self.owners([*earlier, ("main>last>wrap", 1000, held, held)])

        self.assertEqual(owners([10] * 7), {"wrap"})
        self.assertEqual(owners([10] * 6), {"last"})
        self.assertEqual(owners([10] * 7, held=2), {"wrap"})
        self.assertEqual(owners([10] * 7, held=3), {"last"})
        self.assertEqual(owners([10] * 255), {"wrap"})
        self.assertEqual(owners([10] * 256), {"last"})
        self.assertEqual(owners([500] * 18), {"wrap"})
        self.assertEqual(owners([500] * 19), {"last"})

    def test_an_arenas_chunks_go_to_its_callers_if_they_are_a_fair_sample(self):
        def owners(size=4096, count=6, held=64):
            return self.owners(callers([size] * count, "arena>chunk", blocks=64, kept=[held]))

        self.assertEqual(owners(), {"c0"})
        for less in {"size": 4095}, {"count": 5}, {"held": 63}:
            self.assertEqual(owners(**less), {"chunk"})

    def test_the_instances_of_a_template_are_one_line(self):
        calls = [([(f"c{i}", "/srv/a.cc", i), (f"take<T{i}>", "/srv/pool.h", 7)], 16 << i, 9, kept)
                 for i, kept in enumerate([9, 0, 0], 1)]
        self.assertEqual(self.owners(calls), {"c1"})

    def test_a_filter_does_not_change_who_answers(self):
        self.assertEqual(self.owners(callers([100, 20, 900]), "--focus", "c0"), {"c0"})

    def test_a_python_helper_that_only_allocates_is_a_wrapper(self):
        self.assertEqual(self.owners(callers([100, 20, 900]), kind=Capture), {"c0"})

    def test_a_python_helper_that_keeps_or_does_more_answers(self):
        sizes = [100 * (i + 1) for i in range(9)]
        library = [("loads", "/usr/lib/python3.11/json/__init__.py", 9)]
        for calls in (
            callers(sizes, kept=[20] * 9),
            callers(sizes) + [("main>wrap:2", 8, 1, 0)],
            [(frames(stack) + library, *rest) for stack, *rest in callers(sizes)],
        ):
            self.assertEqual(self.owners(calls, kind=Capture), {"wrap"})

    def test_a_hidden_frame_never_answers(self):
        calls = callers([100], "copy>wrap")
        for kind in Native, Capture:
            self.assertEqual(self.owners(calls, "--hide", "wrap", kind=kind), {"copy"})
            self.assertEqual(self.owners(calls, "--hide", "wrap|copy", kind=kind), {"c0"})
        self.assertEqual(self.owners(calls, "--hide", "."), {"(no stack)"})

    def below_main(self, function, file):
        return self.owners([([("main", "/srv/a.c", 1), (function, file, 5 * bool(file))], 8, 1, 1)])

    def test_library_code_in_the_users_binary_is_known_by_its_file(self):
        for file in (
            "/rust/deps/hashbrown-0.15.2/src/raw/mod.rs",
            "/rustc/0123abc/library/alloc/src/vec.rs",
            "library/std/src/io/mod.rs",
            "/usr/src/rustc-1.63.0/library/alloc/src/vec.rs",
            "/home/a/.rustup/toolchains/stable/lib/rustlib/src/rust/library/core/src/fmt.rs",
            "/usr/local/cargo/registry/src/index-6f17/serde-1.0.1/src/de.rs",
            "/home/a/.cargo/git/checkouts/tokio-12/ab/src/lib.rs",
            "/usr/share/cargo/registry/smallvec-1.9.0/src/lib.rs",
            "/opt/llvm/include/c++/v1/vector",
            "/usr/local/include/boost/any.hpp",
            "/srv/build/_deps/fmt-src/include/fmt/format.h",
            "/srv/vcpkg_installed/x64-linux/include/absl/map.h",
            "/home/a/.conan2/p/fmt12/p/include/fmt/format.h",
        ):
            self.assertEqual(self.below_main("grow", file), {"main"}, file)

    def test_a_librarys_namespace_counts_only_without_a_source_file(self):
        for name in "core::pool::take", "alloc::grow", "<alloc::Vec as Clone>::clone", "__own":
            self.assertEqual(self.below_main(name, ""), {"main"})
            self.assertEqual(self.below_main(name, "/srv/pool.cc"), {name})
        self.assertEqual(self.below_main("void std::vector<int>::grow()", "/opt/v.h"), {"main"})


class Recorded(RecordingCase):
    def blocks_left(self, *flags):
        self.record("--", build("wrapped.c", *flags))
        return {site["function"]: site["count"] for site in self.json("leaks", "--json")["sites"]}

    def test_wrappers_are_seen_through_whether_inlined_or_not(self):
        for level in "-O0", "-O2":
            left = self.blocks_left(level)
            self.assertEqual((left["keep_route"], left["record_new"]), (100, 100))

    def test_realloc_needs_only_two_callers_if_their_sizes_are_four_times_apart(self):
        self.assertEqual(self.blocks_left("-O2")["keep_samples"], 100)
        self.assertEqual(self.blocks_left("-DSAMPLES_BYTES=399")["resize"], 100)
