"""The recorder misses nothing around signals and children, or else the capture says so."""

import mmap
import os
import pathlib
import shutil
import signal
import subprocess
import sys
import unittest

from tests.support.case import TRACEKIT
from tests.support.recording import RecordingCase, build

MB = 1 << 20


def signals():
    return build("record_signals.c", "-Wl,-z,now")


def children(*flags):
    return build("record_children.c", *flags)


class GapCase(RecordingCase):
    def assert_told(self, words, status, complete=True):
        """`words` are in the only warning about a gap, and `status` is a generous gate's."""
        gate = "leaks", "out.bin", *self.children(), "--json", "--fail-on-leaked", "1GB"
        report = self.json(*gate, status=status)
        gaps = [text for text in report["warnings"] if "incomplete: " not in text]
        self.assertEqual([words in text for text in gaps], [True] if words else [], gaps)
        self.assertEqual(report["complete"], complete)


class Signals(GapCase):
    def test_what_a_handler_maps_is_recorded(self):
        for case in "maps", "maps_once":
            self.record(signals(), case)
            self.assertEqual(self.total("map_in_handler", "--leaks"), 200 * mmap.PAGESIZE)
            self.assert_told("", 0)

    def test_recording_goes_on_after_a_handler_jumps_out(self):
        self.record(signals(), "jumps")
        self.assertEqual(self.total("after", "--leaks"), 30)
        self.assert_told("", 0)

    def test_events_lost_to_an_unseen_handler_are_told(self):
        self.assertIn("lost at least", self.record(signals(), "maps_unseen").stderr)
        self.assert_told("heap events to signal handlers", 3, complete=False)

    def test_actions_and_the_alternate_stack_read_back_as_they_were_set(self):
        subprocess.run([signals(), "reads_back"], check=True)
        for mode in (), ("--cpu",):
            self.assertEqual(self.record(*mode, signals(), "reads_back").stderr, "")

    def test_samples_survive_the_system_v_signal_function(self):
        self.record("--cpu", signals(), "takes_all")
        self.assertGreater(self.total("compute"), 0.05e9)

    def test_samples_need_no_room_on_the_programs_stacks(self):
        self.record("--cpu", signals(), "small_stacks")
        self.assertGreater(self.total("spin"), 0.25e9)

    def test_samples_lost_with_their_signal_are_told(self):
        self.record("--cpu", signals(), "steals_signal")
        self.assertIn("lacks CPU samples of 1 thread", self.run_tool("summary").stderr)
        self.assertFalse(self.json("info", "--json")["complete"])


class Unfollowed(GapCase):
    def test_a_child_is_a_worker_once_it_has_allocated_enough(self):
        for case, threshold in ("worker", MB // 4), ("spawned_worker", 4 * MB):
            self.assertIn("--follow-fork", self.record(children(), case, threshold).stderr)
            self.assert_told("1 child went on with the program's own code", 3)
            self.assertEqual(self.record(children(), case, threshold - 2).stderr, "")
            self.assert_told("1 child ran other programs or did little", 0)

    def test_or_computed_enough(self):
        self.record("--cpu", children(), "computing_worker")
        self.assertIn("own code unrecorded", self.run_tool("summary").stderr)

    def test_commands_are_told_but_refuse_no_gate(self):
        done = self.record(children(), "commands", 10 * MB)
        self.assertEqual((done.stdout, done.stderr), ("own words\n", ""))
        self.assert_told("2 children ran other programs", 0)

    def test_python_that_runs_python_has_run_a_command(self):
        script = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'b\"x\" * 2**24'])"
        self.assertEqual(self.record(sys.executable, "-c", script).stderr, "")

    def test_but_a_pools_worker_is_the_programs_own(self):
        for method in "fork", "spawn", "forkserver":
            script = f"""import multiprocessing
with multiprocessing.get_context({method!r}).Pool(1) as pool: pool.apply(bytearray, [2**23])"""
            done = self.record(sys.executable, "-c", script)
            self.assertIn("the program's own code unrecorded", done.stderr)

    def test_a_wrappers_workers_are_forgotten_with_its_heap(self):
        self.record(children(), "worker_then_exec", MB)
        self.assert_told("1 child ran other programs", 0)

    def test_a_child_that_outlives_the_program_is_told(self):
        for case in "forked_daemon", "spawned_daemon":
            reading, writing = os.pipe()
            with open(reading) as stdin, open(writing, "w"):
                self.record(children(), case, stdin=stdin, input=None)
            self.assertRegex(self.run_tool("summary").stderr, "1 child outlived the program")
            self.run_tool("leaks", "--fail-on-leaked", "1GB", status=3)

    def test_an_exec_that_loses_the_library_is_told(self):
        self.record("env", "-i", "true")
        self.assert_told("became a program that cannot be recorded", 3, complete=False)

    def test_an_exec_that_fails_loses_nothing(self):
        self.record("env", "no-such-program", status=127)
        self.assert_told("", 0)

    def test_an_allocator_inside_the_executable_is_told(self):
        self.record(children("-DOWN_ALLOCATOR"), "keep", MB)
        self.assert_told("an allocator of its own", 3, complete=False)


class Followed(GapCase):
    def test_forks_do_not_wait_for_a_thread_that_allocates_under_their_lock(self):
        self.assertEqual(self.record("--follow-fork", children(), "locked_forks", 50).stderr, "")
        self.assertEqual(self.total("keep", "--leaks", *self.children()), 20 * 50)
        self.assert_told("", 0)

    def test_a_fork_that_runs_no_handlers_is_followed(self):
        self.record("--follow-fork", build("record_process.c"), "raw_fork")
        self.assertEqual(self.total("in_child", "--leaks", *self.children()), 200)

    def test_a_child_that_cannot_join_is_told(self):
        done = self.record("--follow-fork", children(), "bare_command")
        self.assertIn("1 child could not be recorded", done.stderr)
        self.assertIn("1 child could not be recorded", self.run_tool("summary").stderr)
        self.run_tool("leaks", "--fail-on-leaked", "1GB", status=3)

    def test_a_command_that_is_not_found_is_no_child(self):
        script = "import subprocess\ntry: subprocess.run('no-such-program')\nexcept OSError: pass"
        self.assertEqual(self.record("--follow-fork", sys.executable, "-c", script).stderr, "")

    def test_a_child_waits_for_a_stopped_recorder(self):
        command = [TRACEKIT, "record", "-q", "--follow-fork", children(), "forks_when_told", "70"]
        with subprocess.Popen(
            command, cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as recorder:
            recorder.stdout.readline()
            recorder.send_signal(signal.SIGSTOP)
            recorder.stdin.close()
            with self.assertRaises(subprocess.TimeoutExpired):
                recorder.wait(0.3)
            recorder.send_signal(signal.SIGCONT)
        self.assertEqual(self.total("keep", "--leaks", *self.children()), 70)

    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_a_worker_joins_after_the_program_has_dropped_its_privileges(self):
        self.folder.chmod(0o755)
        for name in TRACEKIT, pathlib.Path(TRACEKIT).with_name("libtracekit.so"), children():
            pathlib.Path(shutil.copy(name, self.folder)).chmod(0o755)
        command = "./tracekit record -q --follow-fork ./record_children unprivileged_worker 70"
        subprocess.run(command.split(), cwd=self.folder, check=True)
        self.assertEqual(self.total("keep", "--leaks", *self.children()), 70)
