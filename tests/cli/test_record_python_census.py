"""The paths that a census finds in a Python program, on the interpreter that runs these tests."""

import collections
import re

from tests.cli import test_record_python

MB = 1_000_000


class PathsCase(test_record_python.PythonCase):
    def censuses(self, capture="out.bin"):
        """For each, {(path, type): bytes}."""
        found = []
        self.records = self.run_tool("parse", capture).stdout
        for line in self.records.splitlines():
            if line.startswith("CENSUS"):
                paths = [""]
                found.append(collections.Counter())
            elif step := re.match(r"REFERENCE parent=(\d+) flags=\d+ name=(.*)", line):
                paths.append(paths[int(step[1])] + step[2])
            elif row := re.match(r"HELD reference=(\d+) .* size=(\d+) .* type=(.*)", line):
                found[-1][paths[int(row[1])], row[3]] += int(row[2])
        return found

    def assert_large(self, held, expected):
        self.assertEqual({key for key, size in held.items() if size >= MB}, set(expected))

    def assert_nothing_lost(self, held):
        self.assertLess(sum(size for (path, _), size in held.items() if "(lost)" in path), 1000)


class Paths(PathsCase):
    def test_each_kind_of_reference_has_its_step(self):
        self.write("TABLE = [bytes(1_000_000)]\nclass Shared:\n    notes = bytes(1_000_000)\n",
                   "store.py")
        self.run_script("""
            import collections, functools, sys, threading
            from store import Shared
            import store
            def big(size=1_000_000):
                return bytes(size)
            class Plain:
                def __init__(self):
                    self.first, self.data = 1, big()
                def method(self): pass
            class Slotted:
                __slots__ = ("data",)
            def enclose(captured):
                return lambda: captured
            def default(first, second=big(), *, third=big()): pass
            @functools.lru_cache(None)
            def cached(key):
                return big()
            def rows(pending):
                yield
            async def task(waiting): pass
            def fail(local):
                raise ValueError(big())
            def catch():
                try:
                    fail(big())
                except ValueError as error:
                    return error
            plain, with_dict, slotted = Plain(), Plain(), Slotted()
            vars(with_dict)["first"] = 2
            slotted.data = big()
            nested = {1: [(big(),)]}
            members, window = {big()}, collections.deque([big()])
            callback, closure, error = Plain().method, enclose(big()), catch()
            generator, coroutine = rows(big()), task(big())
            next(generator)
            cached(1)
            context = threading.local()
            context.spans = big()
            modules, shared = sys.modules, Shared()
        """)
        held = self.censuses()[-1]
        paths = """
            app.plain.data app.with_dict.data app.slotted.data app.nested{*}[*][*] app.members{*}
            app.window[*] app.callback.__self__.data app.closure.captured app.default.second
            app.default.third app.cached.cache{*} app.generator.pending app.coroutine.waiting
            app.error.args[*] app.error.__traceback__.tb_next.tb_frame.local app.context.spans
            store.TABLE[*] store.Shared.notes
        """
        self.assert_large(held, [(path, "bytes") for path in paths.split()])
        self.assert_nothing_lost(held)

    def test_a_key_that_is_a_modules_instance_goes_by_its_variable(self):
        self.run_script("""
            class Key: pass
            STAGED, TEXT = Key(), "abcret"
            state = {STAGED: [bytes(1_000_000)], TEXT: bytes(1_000_000), Key(): bytes(1_000_000)}
            globals()["sec" + TEXT[3:]] = Key()
            hidden = {globals()["sec" + TEXT[3:]]: bytes(1_000_000)}
        """)
        paths = "app.state[STAGED][*]", "app.state{*}", "app.hidden{*}"
        self.assert_large(self.censuses()[-1], [(path, "bytes") for path in paths])

    def test_storage_has_its_owners_path(self):
        self.run_script("""
            import collections, io, zlib
            items, window = [None] * 200_000, collections.deque([None] * 200_000)
            table, members = dict.fromkeys(range(25_000, 0, -1)), set(range(25_000))
            pending, data, text = bytearray(1_000_000), io.BytesIO(), io.StringIO("x" * 300_000)
            data.write(bytes(1_000_000))
            packers = [zlib.compressobj() for _ in range(5)]
        """)
        names = "items window table members pending data text".split()
        self.assert_large(self.censuses()[-1], [("app.packers[*]", "(buffer)")] +
                          [(f"app.{name}", "(storage)") for name in names])

    def test_a_chain_or_a_tree_is_one_step(self):
        self.run_script("""
            class Link:
                def __init__(self, previous):
                    self.previous, self.data = previous, bytes(1000)
            class Tree:
                def __init__(self, depth):
                    self.children = [Tree(depth - 1) for _ in range(2 if depth else 0)]
                    self.data = bytes(1000)
            last, tree = None, Tree(10)
            for _ in range(2000):
                last = Link(last)
        """)
        self.assert_large(self.censuses()[-1], [("app.last.previous.data", "bytes"),
                                                ("app.tree.children[*].data", "bytes")])

    def test_the_outermost_frame_of_any_thread_names_a_local(self):
        self.run_script("""
            import threading
            def inner(alias):
                ready.set()
                threading.Event().wait()
            def serve():
                backlog = [bytes(1_000_000)]
                inner(backlog)
            ready = threading.Event()
            threading.Thread(target=serve, daemon=True).start()
            ready.wait()
        """)
        self.assert_large(self.censuses()[-1], [("serve().backlog[*]", "bytes")])

    def test_cycles_differ_from_what_c_code_keeps_and_from_free_lists(self):
        self.run_script("""
            import ctypes, gc, weakref
            gc.disable()
            class Node:
                def __init__(self):
                    self.me, self.data = self, bytes(1_000_000)
            watcher = weakref.ref(Node())
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(Node()))
            freed = [(i + 0.5, [], {i: i}) for i in range(5000)]
            del freed
        """)
        held = self.censuses()[-1]
        self.assert_large(held, [("(unreachable cycles)", "bytes"),
                                 ("(native references).data", "bytes")])
        self.assertLess(held["(unreachable cycles)", "tuple"], 50_000)
        self.assert_nothing_lost(held)

    def test_an_object_that_c_code_forgot_is_lost_and_has_its_type(self):
        self.run_script("""
            import ctypes
            for _ in range(200):
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(bytes(10_000)))
        """)
        self.assert_large(self.censuses()[-1], [("(lost)", "bytes")])

    def test_keys_stay_out_even_where_they_are_attributes_or_globals(self):
        self.run_script("""
            class Settings: pass
            table, settings, word = {}, Settings(), "terces"[::-1]
            table[word] = bytes(1_000_000)
            setattr(settings, word + "_a", bytes(1_000_000))
            globals()[word + "_b"] = bytes(1_000_000)
            settings.named = bytes(1_000_000)
        """)
        paths = "app.table{*}", "app.settings{*}", "app{*}", "app.settings.named"
        self.assert_large(self.censuses()[-1], [(path, "bytes") for path in paths])
        self.assertNotIn("secret", self.records)

    def test_a_few_coroutines_are_roots_and_many_are_held_by_something(self):
        self.run_script("""
            import asyncio
            async def worker(wait):
                backlog = [bytes(600_000)]
                await wait
            async def stuck(wait):
                body = bytes(60_000)
                await wait
            loop = asyncio.new_event_loop()
            never = loop.create_future()
            calls = [worker(never) for _ in range(2)] + [stuck(never) for _ in range(20)]
            tasks = [loop.create_task(call) for call in calls]
            loop.run_until_complete(asyncio.sleep(0))
        """)
        held = self.censuses()[-1]
        self.assert_large(held, {("worker().backlog[*]", "bytes"), ("app.calls[*].body", "bytes")})
        self.assert_nothing_lost(held)

    def test_following_forks_ends_though_the_last_census_is_larger_than_a_pipe(self):
        self.run_script("""
            exec("".join(f"{'long_name_' * 12}{n} = bytes(20_000)\\n" for n in range(900)))
        """, "--follow-fork")
        paths = {path for path, _ in self.censuses()[-1]}
        self.assertGreater(sum(map(len, paths)), 1 << 16)

    def test_a_path_leads_through_objects_that_were_not_recorded(self):
        self.run_script("""
            import os, sys
            inherited = {"queue": []}
            if os.fork() == 0:
                inherited["queue"].append(bytes(1_000_000))
                sys.exit()
            os.wait()
        """, "--follow-fork")
        held = self.censuses(*self.children())[-1]
        self.assertGreater(held["app.inherited{*}[*]", "bytes"], MB)
        self.assert_nothing_lost(held)
