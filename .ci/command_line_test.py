#!/usr/bin/env python3
"""Usage: command_line_test.py TREE

Holds the man page and the completions in an unpacked tarball to what its zonesim's --help says.
"""

import os
import pty
import re
import select
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TREE = Path(sys.argv.pop(1)).absolute()


def help_of(*command):
    return subprocess.check_output([TREE / "bin/zonesim", *command, "--help"], text=True)


COMMANDS = re.findall(r"^  ([a-z]+) ", help_of(), re.M)
OPTIONS = {name: set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", help_of(name), re.M)) for name in COMMANDS}

# What is typed after "zonesim ", and what it becomes.
CASES = {
    "comp": "compare",
    "help swe": "help sweep",
    "compare --counts": "compare --counts-only",
    "compare --stack dp": "compare --stack dpdk",
    "compare --stack=ne": "compare --stack=netgraph",
    "compare --subscriber-by pre": "compare --subscriber-by prefix",
    "compare --policy maga": "compare --policy magazine",
    "compare --policy uma:slot=global fast-": "compare --policy uma:slot=global fast-subscriber",
    "compare --json recon": "compare --json reconnect-storm",
    "compare even": "compare evening.pcap",
    "compare a.pcap b.pcap even": "compare a.pcap b.pcap evening.pcap",
    "compare --scenario even": "compare --scenario evening.pcap",
    "compare --cpus even": "compare --cpus even",
    "sweep --steering fl": "sweep --steering flow",
    "study half": "study half-flush",
    "study --policy-": "study --policy-",
    "study even": "study even",
    "generate -o out shaped": "generate -o out shaped-bursts",
    "record --as ker": "record --as kernel",
    "record -o even": "record -o evening.pcap",
    "record -- cat even": "record -- cat evening.pcap",
}
LISTS = {"sweep --steering flow,que": "sweep --steering flow,queue0"}


class CommandLine(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.home = Path(scratch.name)
        (self.home / "evening.pcap").touch()
        self.env = {"PATH": f"{TREE}/bin:/usr/bin:/bin", "HOME": scratch.name, "TERM": "dumb"}

    def run_here(self, *command):
        done = subprocess.run(command, cwd=self.home, env=self.env, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def type_into(self, shell, setup, cases):
        """Types each case and a tab at a terminal, where `zonesim` prints its arguments."""
        ours, theirs = pty.openpty()
        process = subprocess.Popen(
            ["setsid", "--ctty", *shell], stdin=theirs, stdout=theirs, stderr=theirs, cwd=self.home, env=self.env
        )
        os.close(theirs)
        self.addCleanup(os.close, ours)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)

        def enter(line):
            os.write(ours, f"{line}\n".encode())
            seen = ""
            while not (found := re.search(r"\{\{(.*)\}\}.*ready>", seen, re.S)):
                self.assertTrue(select.select([ours], [], [], 60)[0], seen)
                seen += os.read(ours, 65536).decode()
            return found[1]

        enter(setup + """; PS1='ready''>'; zonesim() { echo "{""{$*}""}"; }; zonesim""")
        # zsh ends an item of a list with a comma.
        self.assertEqual({typed: enter(f"zonesim {typed}\t").rstrip(",") for typed in cases}, cases)

    def test_help_was_read(self):
        self.assertIn("--rx-ring", OPTIONS["compare"])

    def test_man_page(self):
        self.env["MANWIDTH"] = "80"
        page = self.run_here("man", "--warnings=w", "-l", TREE / "share/man/man1/zonesim.1")
        for name, options in OPTIONS.items():
            own = re.search(rf"^   zonesim {name} \[.*?(?=^ {{0,3}}\S)", page, re.M | re.S)[0]
            shared = re.findall(r"^ {7}For (.*?):$(.*?)(?=^ {0,7}\S)", page, re.M | re.S)
            text = own + "".join(body for takers, body in shared if name in re.findall(r"\w+", takers))
            self.assertEqual(set(re.findall(r"^(?: {7}| {11})(?:-\w, )?(--[\w-]+)", text, re.M)), options, name)

    def test_bash(self):
        setup = f"source {TREE}/share/bash-completion/completions/zonesim"
        self.type_into(["bash", "--norc", "-i"], setup, CASES | LISTS)
        for name, options in OPTIONS.items():
            ask = f"COMP_WORDS=(zonesim {name} --) COMP_CWORD=2 COMP_LINE='zonesim {name} --' COMP_POINT=99"
            offered = self.run_here("bash", "-c", f'{setup}; {ask}; _zonesim zonesim --; echo "${{COMPREPLY[@]}}"')
            self.assertEqual(set(offered.split()), options, name)

    def test_zsh(self):
        setup = f"fpath=({TREE}/share/zsh/site-functions $fpath); autoload compinit; compinit -uD"
        self.type_into(["zsh", "-f", "-i"], setup, CASES | LISTS)

    def test_fish(self):
        lines = [*CASES, *(f"{name} --" for name in COMMANDS)]
        script = f"source {TREE}/share/fish/vendor_completions.d/zonesim.fish"
        script += "".join(f"; complete -C 'zonesim {line}'; echo @" for line in lines)
        answers = self.run_here("fish", "--no-config", "-c", script).split("@\n")
        offered = {line: set(re.findall(r"^[^\t\n]+", text, re.M)) for line, text in zip(lines, answers)}
        for typed, whole in CASES.items():
            # fish also offers what merely contains the letters.
            words = {word for word in offered[typed] if word.startswith(typed.split()[-1])}
            self.assertEqual(words, set() if typed == whole else {whole.split()[-1]}, typed)
        for name, options in OPTIONS.items():
            self.assertEqual(offered[f"{name} --"], options, name)


if __name__ == "__main__":
    unittest.main()
