"""Node's .cpuprofile and .heapprofile."""

import gzip
import json

from tests.support.case import FIXTURES, Case

CPU = (FIXTURES / "node/app.cpuprofile").read_text()
HEAP = (FIXTURES / "node/app.heapprofile").read_text()


def node(number, name="f", url="", **rest):
    return {"id": number, "callFrame": {"functionName": name, "url": url, "lineNumber": 0}, **rest}


def cpu(*nodes, **rest):
    return json.dumps({"nodes": nodes, "startTime": 500, "endTime": 100_500, **rest})


class Node(Case):
    def own(self, function, *words):
        return [(frames[-1], value) for frames, value, _ in self.export(*words)
                if frames[-1]["function"] == function]

    def test_a_cpu_profile_has_the_files_samples(self):
        self.write(CPU)
        stated = json.loads(CPU)
        [spin] = [each["id"] for each in stated["nodes"]
                  if each["callFrame"]["functionName"] == "spin"]
        [(frame, samples)] = self.own("spin")
        self.assertEqual((frame["file"], frame["line"], samples),
                         ("/srv/shop/prod/app.js", 5, stated["samples"].count(spin)))
        self.assertEqual(sum(self.stacks().values()), len(stated["samples"]))
        self.assertEqual(sum(self.stacks("--metric", "wall-time").values()),
                         1000 * (stated["endTime"] - stated["startTime"] - stated["timeDeltas"][0]))
        self.assertIn("function=spin", self.run_tool("parse", "out.bin").stdout)

    def test_a_heap_profile_has_the_files_bytes(self):
        self.write(HEAP)
        nodes = [json.loads(HEAP)["head"]]
        for each in nodes:
            nodes += each["children"]
        report = self.json("leaks", "--json")
        self.assertEqual(report["leaked_bytes"], sum(each["selfSize"] for each in nodes))
        self.assertEqual((report["sites"][0]["function"], report["sites"][0]["line"]),
                         ("remember", 2))

    def test_a_script_that_v8_collected_still_answers_for_its_bytes(self):
        self.write(HEAP.replace('"url":"/srv/shop/prod/app.js","lineNumber":1,',
                                '"url":"","lineNumber":-1,'))
        site = self.json("leaks", "--json")["sites"][0]
        self.assertEqual((site["function"], site["line"]), ("remember", 0))

    def test_a_sample_lasts_until_the_next_and_time_never_goes_back(self):
        self.write(cpu(node(1, "(root)", children=[2, 3]), node(2, "a"), node(3, ""),
                       samples=[2, 3, 2, 3], timeDeltas=[10_000, 30_000, -5_000, 25_000]))
        self.assertEqual(self.stacks("--metric", "wall-time"),
                         {"a": 50 * 10**6, "(anonymous)": 40 * 10**6})
        self.assertEqual(self.stacks("--from", "70ms"), {"(anonymous)": 1})

    def test_parents_and_hit_counts_will_do(self):
        self.write(cpu(node(9, "b", "file:///a%20b.js", parent=4, hitCount=3), node(4, "a")))
        self.assertEqual(self.stacks(), {"a>b": 3})
        self.assertEqual(self.own("b")[0][0]["file"], "/a b.js")

    def test_files_as_users_have_them(self):
        for text in CPU, HEAP:
            clean = self.stacks(self.write(text))
            pretty = json.dumps(json.loads(text), indent=1, sort_keys=True)
            backwards = json.dumps(dict(reversed(json.loads(text).items())))
            for content in ("\ufeff\n" + pretty.replace("\n", "\r\n"), backwards,
                            gzip.compress(text.encode()), '{"profile":' + text + "}"):
                self.assertEqual(self.stacks(self.write(content)), clean)

    def test_faults_are_named(self):
        for cause, content in [
            *(("cut short", CPU[:size]) for size in (30, 60, 1000, -2)),
            ("cut short", gzip.compress(CPU.encode())[:-40]),
            ("JSON is bad", CPU + CPU),
            ("JSON is bad", CPU.replace('"hitCount":', '"hitCount"', 1)),
            ("own ancestor", cpu(node(1, children=[2]), node(2, children=[1]))),
            ("own ancestor", cpu(node(1, parent=1))),
            ("two parents", cpu(node(1, children=[2, 3]), node(2, children=[3]), node(3))),
            ("defined twice", cpu(node(1), node(1))),
            ("node 7 is used but not defined", cpu(node(1), samples=[7])),
            ("1 samples, but 0 timeDeltas", cpu(node(1), samples=[1], timeDeltas=[])),
            ("selfSize is negative", json.dumps({"head": node(1, selfSize=-1)})),
            ("selfSize is missing", json.dumps({"head": node(1)})),
            ("deeper than the limit", '{"head":' + '{"callFrame":{},"children":[' * 50000),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.refused("summary", self.write(content)))

    def test_a_deep_cpu_profile(self):
        self.write(cpu(*(node(i, parent=i + 1) for i in range(20000)), node(20000), samples=[0]))
        self.assertEqual(len(self.export()[0][0]), 20001)
