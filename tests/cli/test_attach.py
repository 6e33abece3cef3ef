"""`tracekit attach` records a running process, and leaves it as it was."""

import os
import pathlib
import shutil
import signal
import subprocess
import sys
import time
import unittest

from tests.support import attaching
from tests.support.case import TRACEKIT
from tests.support.recording import RecordingCase, build

OBSTACLE = attaching.obstacle()
BRIEFLY = "--duration", "30ms"


def target(*flags):
    return build("attach_target.c", *flags)


def plugin():
    return build("attach_plugin.c", "-shared", "-fPIC")


def until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


@unittest.skipIf(OBSTACLE, OBSTACLE)
class AttachCase(RecordingCase):
    def spawn(self, *words, **options):
        process = subprocess.Popen(list(map(str, words)), cwd=self.folder, text=True, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start(self, *words, **options):
        program = self.spawn(*words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self.assertEqual(program.stdout.readline(), "ready\n")
        return program

    def ask(self, program, request):
        print(request, end="", file=program.stdin, flush=True)
        self.assertEqual(program.stdout.readline(), "ready\n")

    def await_sleep(self, program):
        until(lambda: attaching.status(program.pid)["State"].startswith("S"))

    def finish(self, program):
        self.write("", "go")
        program.communicate("\n", timeout=60)
        self.assertEqual(program.returncode, 0)

    def attach(self, program, *words):
        told = self.run_tool("attach", "-q", "-f", program.pid, *words).stderr
        self.assertEqual(told, "")

    def begin(self, program, *words):
        recorder = self.spawn(TRACEKIT, "attach", "-f", program.pid, *words, stderr=subprocess.PIPE)
        self.assertIn("recording process", recorder.stderr.readline())
        return recorder

    def end(self, recorder):
        recorder.send_signal(signal.SIGINT)
        told = recorder.stderr.read()
        self.assertEqual(recorder.wait(), 0, told)
        return told


class Recording(AttachCase):
    def test_each_attach_has_its_own_blocks_and_leaves_nothing(self):
        for flags in (), ("-no-pie", "-fno-pie", "-Wl,-z,now"):
            program = self.start(target(*flags), "serves", plugin())
            before = attaching.state(program.pid)
            for count in 1, 2:
                self.ask(program, "r")
                recorder = self.begin(program)
                self.assertIn("attach_target", attaching.diverted(program.pid))
                for _ in range(count):
                    self.ask(program, "r")
                self.assertNotIn("warning", self.end(recorder))
                self.assertEqual(attaching.state(program.pid), before)
                self.assertEqual(self.total("remember", "--leaks"), count * 5000)
            self.assertTrue(self.json("info", "--json")["complete"])
            self.assertRegex(self.run_tool("parse").stdout, r"CENSUS \S+ flags=[1357] ")

    def test_blocks_that_are_freed_through_an_old_address_do_not_add_up(self):
        for flags in (), ("--sample", "4KiB"):
            program = self.start(target(), "serves")
            recorder = self.begin(program, *flags)
            self.ask(program, "c")
            self.assertIn("missed the freeing", self.end(recorder))
            self.assertLess(self.total("replace", "--leaks"), 2_000_000)
            report = self.json("leaks", "--json")
            self.assertIn("missed the freeing", " ".join(report["warnings"]))
            self.assertIsNone(report["lost_bytes"])

    def test_blocks_in_free_chunks_are_not_called_lost(self):
        program = self.start(target(), "serves")
        recorder = self.begin(program)
        self.ask(program, "d")
        self.end(recorder)
        self.assertIsNone(self.json("leaks", "--json")["lost_bytes"])

    def test_a_library_that_is_loaded_later_is_recorded_and_put_back(self):
        program = self.start(target(), "serves", plugin())
        recorder = self.begin(program)
        self.ask(program, "l")
        self.end(recorder)
        self.assertEqual(self.total("plugin_allocate", "--leaks"), 777)
        self.assertEqual(attaching.diverted(program.pid), [])

    def test_the_capture_ends_with_the_process(self):
        program = self.start(target(), "serves")
        recorder = self.begin(program)
        self.ask(program, "r")
        self.finish(program)
        self.assertEqual(recorder.wait(), 0)
        report = self.json("leaks", "--json")
        self.assertTrue(report["complete"])
        self.assertIn("only the end of the run", report["warnings"][0])

    def test_or_with_its_exec(self):
        program = self.start(target(), "serves")
        recorder = self.begin(program)
        print("x", file=program.stdin, flush=True)
        self.assertEqual(recorder.wait(), 0)
        self.assertFalse(self.json("info", "--json")["complete"])
        self.assertIsNone(program.poll())

    def test_a_child_that_is_forked_meanwhile_is_followed_and_left_too(self):
        program = self.start(target(), "serves")
        recorder = self.begin(program, "--follow-fork")
        self.ask(program, "f")
        program.stdout.readline()
        try:
            self.end(recorder)
            [capture] = self.children()
            self.assertEqual(attaching.diverted(int(capture.split(".")[-1])), [])
            self.assertTrue(self.json("leaks", "--workers", "--json")["complete"])
        finally:
            self.finish(program)

    def test_cpu_samples_of_old_and_new_threads(self):
        for case, function in ("computes", "computes"), ("starts_threads", "compute_in_thread"):
            program = self.start(target(), case)
            self.attach(program, *BRIEFLY)
            before = attaching.state(program.pid)
            recorder = self.begin(program, "--cpu")
            until(lambda: "SAMPLE" in self.run_tool("parse").stdout and self.total(function))
            self.end(recorder)
            after = attaching.state(program.pid)
            for name in "SigCgt", "timers", "diverted":
                self.assertEqual(after[name], before[name])
            program.kill()


SCRIPT = """
import ctypes, sys, tracemalloc
KEPT = []
def remember(): KEPT.append([bytes(100) for _ in range(1000)])
def allocators():
    rows = [(ctypes.c_void_p * 5)() for _ in range(3)]
    for domain, row in enumerate(rows): ctypes.pythonapi.PyMem_GetAllocator(domain, row)
    ctypes.pythonapi.PyObject_GetArenaAllocator(arenas := (ctypes.c_void_p * 3)())
    return [list(row) for row in (*rows, arenas)]
FIRST = allocators()
def check(): assert allocators() == FIRST
print("ready", flush=True)
while request := sys.stdin.read(1).strip():
    {"r": remember, "c": check, "t": tracemalloc.start, "u": tracemalloc.stop}[request]()
    print("ready", flush=True)
"""


class Python(AttachCase):
    def record_request(self, program, requests):
        recorder = self.begin(program)
        for request in requests:
            self.ask(program, request)
        self.assertNotIn("warning", self.end(recorder))
        self.assertAlmostEqual(self.total("remember", "--leaks"), 142_000, delta=5000)

    def test_an_idle_interpreter_has_a_last_census_and_gets_its_allocators_back(self):
        program = self.start(sys.executable, "-c", SCRIPT)
        for _ in range(2):
            self.record_request(program, "r")
            self.assertIn("KEPT", self.run_tool("holders").stdout)
            self.ask(program, "c")
        self.finish(program)

    def test_sampling(self):
        program = self.start(sys.executable, "-c", SCRIPT)
        recorder = self.begin(program, "--sample", "16KiB")
        for _ in range(100):
            self.ask(program, "r")
        self.end(recorder)
        # About 870 picks, so a quarter is seven standard deviations.
        self.assertAlmostEqual(self.total("remember", "--leaks") / 14.2e6, 1, delta=0.25)
        self.ask(program, "c")
        self.record_request(program, "r")

    def test_tracemalloc_may_start_meanwhile(self):
        program = self.start(sys.executable, "-c", SCRIPT)
        recorder = self.begin(program)
        self.ask(program, "t")
        self.end(recorder)
        self.attach(program, *BRIEFLY)
        self.ask(program, "u")
        self.record_request(program, "r")
        self.ask(program, "c")


class Harmless(AttachCase):
    def test_waits_go_on_with_errno_dlerror_masks_and_pending_signals(self):
        for kind in "read", "poll", "ppoll", "epoll_wait":
            with self.subTest(kind):
                program = self.start(target(), "waits", kind)
                self.await_sleep(program)
                before = attaching.state(program.pid)
                self.attach(program, *BRIEFLY)
                self.await_sleep(program)
                self.assertEqual(attaching.state(program.pid), before)
                self.finish(program)

    def test_a_sleep_goes_on(self):
        program = self.start(target(), "sleeps")
        self.await_sleep(program)
        self.attach(program, *BRIEFLY)
        self.await_sleep(program)
        self.write("", "go")
        program.send_signal(signal.SIGUSR1)
        self.assertEqual(program.wait(), 0)

    def test_a_running_thread_keeps_its_vectors(self):
        program = self.start(target(), "adds")
        for _ in range(2):
            self.attach(program, *BRIEFLY)
        self.finish(program)

    def test_a_stopped_process_stays_stopped(self):
        program = self.start(target(), "waits", "read")
        self.await_sleep(program)
        program.send_signal(signal.SIGSTOP)
        os.waitpid(program.pid, os.WUNTRACED)
        self.attach(program, *BRIEFLY)
        until(lambda: attaching.status(program.pid)["State"].startswith("T"))
        program.send_signal(signal.SIGCONT)
        self.finish(program)

    def test_a_killed_recorder_can_be_followed_by_another(self):
        program = self.start(target(), "serves")
        before = attaching.state(program.pid)
        first = self.begin(program)
        self.assertIn("another tracekit", self.refused("attach", "-o", "other.bin", program.pid))
        first.kill()
        first.wait()
        self.ask(program, "r")
        recorder = self.begin(program)
        self.ask(program, "r")
        self.end(recorder)
        self.assertEqual(self.total("remember", "--leaks"), 5000)
        self.assertEqual(attaching.state(program.pid), before)

    def test_a_thread_finds_its_way_back_if_the_recorder_is_killed_during_a_call(self):
        program = self.start(target(), "adds")
        # During a call, the thread has its signals blocked.
        for _ in range(100):
            recorder = self.spawn(TRACEKIT, "attach", "-qf", program.pid, *BRIEFLY)
            while recorder.poll() is None and attaching.status(program.pid)["SigBlk"][0] != "f":
                pass
            recorder.kill()
            if recorder.wait() == -signal.SIGKILL:
                break
        self.assertEqual(recorder.returncode, -signal.SIGKILL)
        until(lambda: int(attaching.status(program.pid)["SigBlk"], 16) == 0)
        self.attach(program, *BRIEFLY)
        self.finish(program)

    def test_sixteen_busy_threads(self):
        program = self.start(build("attach_busy.c"), plugin())
        for words in (), ("--cpu",), ("--sample", "64KiB"):
            self.run_tool("attach", "-f", "--no-census", program.pid, *BRIEFLY, *words)
        self.finish(program)


class Refusals(AttachCase):
    def refusal(self, program, **options):
        told = self.refused("attach", program.pid, *BRIEFLY, **options)
        self.assertFalse((self.folder / "out.bin").exists())
        self.assertIsNone(program.poll())
        return told

    def test_what_is_no_process(self):
        self.assertIn("no such process", self.refused("attach", 2**31 - 1))
        for words in (), ("nginx",), (0,), (1, 2):
            self.assertIn("the id of one process", self.refused("attach", *words))

    def test_a_static_program(self):
        program = self.spawn(build("record_window.c", "-static"), "idle")
        self.assertIn("statically linked", self.refusal(program))

    def test_a_seccomp_filter_unless_it_is_ignored(self):
        program = self.start(target(), "has_filter")
        self.assertIn("--ignore-seccomp", self.refusal(program))
        self.attach(program, "--ignore-seccomp", *BRIEFLY)

    def test_a_traced_process(self):
        program = self.start(target(), "leaks")
        self.start(sys.executable, "-c", f"""import ctypes
ctypes.CDLL(None).ptrace({attaching.PTRACE_SEIZE}, {program.pid}, None, None)
print("ready", flush=True); input()""")
        self.assertIn("already traced by process", self.refusal(program))

    def test_a_program_under_record(self):
        recorder = self.start(TRACEKIT, "record", "-qo", "own.bin", target(), "leaks")
        pid = pathlib.Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text()
        self.assertIn("started by `tracekit record`", self.refused("attach", pid.split()[0]))
        self.finish(recorder)

    def test_a_stopped_process_inside_the_c_library(self):
        program = self.start(target(), "stays_in_callback")
        program.send_signal(signal.SIGSTOP)
        os.waitpid(program.pid, os.WUNTRACED)
        self.assertIn("kill -CONT", self.refusal(program))

    @unittest.skipUnless(os.getuid() == 0 and shutil.which("setpriv"), "needs root and setpriv")
    def test_what_needs_the_capability(self):
        without = "setpriv", "--bounding-set=-sys_ptrace"
        nobody = "setpriv", "--reuid=65534"
        for words, reason in [((target(), "leaks"), "capabilities that tracekit lacks"),
                              ((*nobody, "sh", "-c", "echo ready; read x"), "another user")]:
            program = self.start(*words)
            told = subprocess.run([*without, TRACEKIT, "attach", str(program.pid)], text=True,
                                  cwd=self.folder, stderr=subprocess.PIPE, timeout=60).stderr
            self.assertRegex(told, reason + ".*CAP_SYS_PTRACE")

    def test_a_mount_namespace_without_the_library(self):
        if subprocess.run(["unshare", "-m", "true"], stderr=subprocess.DEVNULL).returncode:
            self.skipTest("needs a mount namespace")
        program = self.start("unshare", "-m", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"',
                             os.path.dirname(TRACEKIT), target(), "leaks")
        self.assertIn("another mount namespace", self.refusal(program))
