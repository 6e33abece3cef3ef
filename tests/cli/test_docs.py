"""The manual's links lead somewhere, and its commands use flags that exist."""

import re

from tests.support.case import ROOT, Case

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
FENCED = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """(file, anchor) for each relative link."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if "://" not in target:
            name, _, anchor = target.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


class Manual(Case):
    def test_every_relative_link_and_anchor_resolves(self):
        broken = [
            f"{page.name}: {file.name}#{anchor}"
            for page in PAGES
            for file, anchor in links(page)
            if not file.exists() or (anchor and anchor not in anchors(file))
        ]
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self):
        listed = {file for file, _ in links(ROOT / "README.md")}
        self.assertEqual(set(PAGES) - listed, {ROOT / "README.md"})

    def test_examples_use_flags_that_their_commands_have(self):
        used = {}
        for page in PAGES:
            for block in FENCED.findall(page.read_text()):
                for command, rest in re.findall(r"(?m)^(?:\$ )?tracekit (\w+)([^#|\n]*)", block):
                    words = rest.partition(" -- ")[0].split()
                    used.setdefault(command, set()).update(w for w in words if re.match("-.", w))
        self.assertIn("--sample", used["record"])
        for command, flags in used.items():
            known = re.findall(r" (--?[\w-]+)", self.run_tool("help", command).stdout)
            self.assertEqual(flags - set(known), set(), command)
