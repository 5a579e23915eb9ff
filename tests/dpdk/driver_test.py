#!/usr/bin/env python3
"""Runs unmodified DPDK programs on the mempool driver. Usage: driver_test.py ZONESIM DRIVER

The checked driver lies beside DRIVER. Any further arguments go to unittest.
"""

import errno
import json
import os
import re
import struct
import subprocess
import sys
import time
import unittest
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from testpmd import EAL, TIMEOUT, Testpmd, compile_c, dpdk_program, lcores, load, pkg_config
from testpmd import private_folder

HERE = Path(__file__).resolve().parent
ZONESIM, DRIVER = (Path(name).resolve() for name in sys.argv[1:3])
CHECKED = DRIVER.with_name("librte_mempool_uzone_checked.so")
POLICY = "dpdk-" + ".".join(pkg_config("--modversion")[0].split(".")[:2])
CLEAN_UP = ExitStack()
FOLDER = CLEAN_UP.enter_context(private_folder())
OURS = load(DRIVER, FOLDER, "uzone")
LOADED = OURS[:2]  # but not chosen for mbuf pools
RECORDING = load(DRIVER, FOLDER, "uzone_record")


def frames(capture):
    data, found, at = capture.read_bytes(), [], 24
    while at < len(data):
        (length,) = struct.unpack_from("<I", data, at + 8)
        found.append(data[at + 16 : at + 16 + length])
        at += 16 + length
    return found


@cache
def capture():
    file = FOLDER / "in.pcap"
    subprocess.run([ZONESIM, "generate", "pppoe", "--packets", "20000", "-o", file], check=True)
    return file


@cache
def counting():
    flags = ["-shared", "-fPIC", "-DALLOW_INTERNAL_API"]
    library = compile_c(HERE / "counting_ops.c", FOLDER / "counting.so", *flags)
    return load(library, FOLDER, "counting")


@cache
def pool_user():
    return compile_c(HERE / "pool_user.c", FOLDER / "pool_user")


@cache
def static_pool_user():
    return compile_c(HERE / "pool_user.c", FOLDER / "static", "-DIS_STATIC", is_static=True)


def filler(places):
    flags = ["-shared", "-fPIC", f"-DPLACES={places}"]
    return ["-d", compile_c(HERE / "filler_ops.c", FOLDER / f"filler{places}.so", *flags)]


def play(scene, eal, program=None, **environment):
    command = [program or pool_user(), *EAL, *lcores(1), *eal, "--", scene]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT, env=os.environ | environment
    )


def ops_table(eal, program=None, **environment):
    """Returns the names in DPDK's table of ops, and what the driver said of it."""
    done = play("list-ops", eal, program, **environment)
    assert done.returncode == 0, done.stderr
    said = re.findall(r"^uzone: (?!pool).*", done.stderr, re.MULTILINE)
    return re.findall(r"^ops (.*)", done.stdout, re.MULTILINE), "\n".join(said)


def forward(eal, options, **environment):
    """Returns what testpmd printed, and the frames that it sent."""
    output = FOLDER / "out.pcap"
    port = ["--vdev", f"net_pcap0,rx_pcap={capture()},tx_pcap={output}"]
    options = ["--port-topology", "loop", "--total-num-mbufs", "4096", *options]
    with Testpmd([*lcores(1), *port, *eal], options, environment) as testpmd:
        testpmd.run("start")
        testpmd.wait_until_sent(0, len(frames(capture())))
        assert testpmd.quit() == 0, testpmd.transcript
    return testpmd.transcript, frames(output)


def replayed(trace, size):
    command = [ZONESIM, "replay", trace, "--json", "--policy", f"{POLICY}:size={size}"]
    (zone,) = json.loads(subprocess.check_output(command))["results"][0]["zones"]
    return zone


def backend_calls(printed):
    return tuple(map(int, re.search(r"(\d+) calls moved (\d+) objects", printed).groups()))


class Driver(unittest.TestCase):
    def test_testpmd_forwards_a_capture_byte_for_byte(self):
        for driver in DRIVER, CHECKED:
            with self.subTest(driver.name):
                printed, sent = forward(load(driver, FOLDER, "uzone"), [])
                self.assertIn("uzone's per-CPU caches take its place", printed)
                self.assertEqual(len(sent), 20000)
                self.assertTrue(sent == frames(capture()))

    @unittest.skipUnless(POLICY < "dpdk-26.07", "it needs a cache that holds more than its size")
    def test_a_tight_two_core_pool_stalls_on_the_stock_driver_and_forwards_on_ours(self):
        # One core receives, and another sends and frees. The second keeps so many mbufs in its
        # cache that the first never again finds a whole burst.
        def pipeline(eal):
            ports = ["--vdev", "net_null0", "--vdev", "net_ring0"]
            pool = ["--total-num-mbufs", "1025", "--mbcache", "512", "--burst", "512"]
            return Testpmd([*lcores(2), *ports, *eal], ["--nb-cores", "2", *pool])

        with pipeline([]) as stock:
            stock.run("start")
            stock.wait_until_sent(0, 1)
            time.sleep(0.5)
            sent = stock.port_counter(0, "TX-packets")
            time.sleep(0.5)
            self.assertEqual(stock.port_counter(0, "TX-packets"), sent)
            self.assertLess(sent, 10_000)
        with pipeline(OURS) as ours:
            ours.run("start")
            ours.wait_until_sent(0, 1_000_000)

    def test_an_lcore_gets_the_mbufs_that_another_has_cached(self):
        self.assertEqual(play("take-all", OURS).stdout.count("got 1000, leaving 0\n"), 2)
        self.assertEqual(play("take-all", []).stdout.count("got 1000, leaving 0\n"), 1)

    def test_a_get_larger_than_the_pool_fails_as_on_the_stock_driver(self):
        refused = f"{-errno.ENOBUFS} " * 5 + "wrote 0, then 0\n"
        recorded = {"UZONE_RECORD": os.devnull}
        checked = load(CHECKED, FOLDER, "uzone")
        for eal, environment in ([], {}), (OURS, {}), (checked, {}), (RECORDING, recorded):
            with self.subTest(eal):
                self.assertIn(refused, play("too-many", eal, **environment).stdout)

    def test_it_says_when_dpdks_cache_is_in_the_way(self):
        done = play("take-all", OURS, UZONE_DPDK_CACHE="on")
        self.assertEqual(done.stdout.count("got 1000, leaving 0\n"), 1)
        self.assertIn("a get can fail while other lcores hold free objects", done.stderr)

    def test_the_checked_build_names_a_double_freed_mbuf(self):
        done = play("free-twice", load(CHECKED, FOLDER, "uzone"))
        self.assertNotEqual(done.returncode, 0)
        address = re.search(r"mbuf (0x\w+)", done.stdout)[1]
        self.assertRegex(done.stderr, rf"packets.*double free.*{address}")

    def test_a_secondary_process_is_refused_with_a_reason(self):
        for scene in "secondary-makes", "secondary-uses":
            with self.subTest(scene):
                done = play(scene, OURS)
                self.assertEqual(done.returncode, 1)
                self.assertIn("a secondary process cannot use a uzone pool", done.stderr)

    def test_a_bad_setting_fails_the_pool_with_a_reason(self):
        for eal, environment, reason in [
            (OURS, {"UZONE_DPDK_CACHE": "yes"}, "expected on or off"),
            (OURS, {"UZONE_DPDK_POLICY": "nonesuch"}, "nonesuch"),
            (RECORDING, {}, "set UZONE_RECORD=FILE"),
        ]:
            with self.subTest(reason):
                done = play("take-all", eal, **environment)
                self.assertEqual(done.returncode, 1)
                self.assertIn(reason, done.stderr)


@unittest.skipUnless(Path(dpdk_program("dpdk-test")).exists(), "this DPDK has no dpdk-test")
class DpdksOwnSuites(unittest.TestCase):
    def run_suite(self, suite, **environment):
        return subprocess.run(
            [dpdk_program("dpdk-test"), *EAL, "-m", "1024", *lcores(1), *OURS],
            env=os.environ | environment | {"DPDK_TEST": f"{suite}_autotest"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=5 * TIMEOUT,
        )

    def test_each_passes_on_our_ops(self):
        for suite in "mbuf", "mempool", "reorder", "ipfrag", "sched", "distributor":
            with self.subTest(suite):
                done = self.run_suite(suite)
                self.assertEqual(done.returncode, 0, done.stdout[-2000:])
                self.assertIn("Test OK", done.stdout)
                # It does use our ops, since it cannot pass once they refuse to make a pool.
                refused = self.run_suite(suite, UZONE_DPDK_POLICY="nonesuch")
                self.assertRegex(refused.stdout, "uzone: pool .*nonesuch")
                self.assertNotIn("Test OK", refused.stdout)


class Loading(unittest.TestCase):
    def test_one_file_serves_a_static_program_too(self):
        needed = subprocess.check_output(["ldd", static_pool_user()], text=True)
        self.assertNotIn("librte_", needed)
        for driver in DRIVER, CHECKED:
            with self.subTest(driver.name):
                done = play("take-all", load(driver, FOLDER, "uzone"), static_pool_user())
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(done.stdout.count("got 1000, leaving 0\n"), 2)

    def test_a_program_with_no_mempool_library_still_starts(self):
        program = compile_c(HERE / "eal_user.c", FOLDER / "eal_user")
        self.assertNotIn("librte_mempool", subprocess.check_output(["ldd", program], text=True))
        self.assertEqual(play("", LOADED, program).returncode, 0)

    def test_a_dpdk_with_another_abi_is_refused(self):
        flag = '-DPRETENDED_VERSION="DPDK 21.11.9"'
        older = compile_c(HERE / "pool_user.c", FOLDER / "older", flag)
        names, said = ops_table(LOADED, older)
        self.assertNotIn("uzone", names)
        self.assertIn("and this is DPDK 21.11.9", said)

    # A secondary process finds a pool's ops by their index in its own table.
    def test_it_takes_one_place_and_moves_no_other_driver(self):
        recorded = {"UZONE_RECORD": os.devnull}
        for program in pool_user(), static_pool_user():
            expected = ([*ops_table([], program)[0], "uzone"], "")
            with self.subTest(program.name):
                self.assertEqual(ops_table(LOADED, program), expected)
                self.assertEqual(ops_table(OURS, program), expected)
                self.assertEqual(ops_table(RECORDING, program, **recorded), expected)
                self.assertEqual(ops_table([], program, LATE_DRIVER=LOADED[1]), expected)

    def test_it_moves_no_driver_that_is_named_after_it(self):
        other = filler(1)
        self.assertEqual(ops_table(LOADED + other)[0], [*ops_table(other)[0], "uzone"][:16])

    def test_a_full_table_loses_a_driver_only_on_request_and_by_name(self):
        others = filler(16 - len(ops_table([])[0]))
        full, _ = ops_table(others)
        self.assertEqual(len(full), 16)

        names, said = ops_table(LOADED + others)
        self.assertEqual(names, full)
        self.assertIn('the mempool ops "uzone" are missing', said)

        names, said = ops_table(OURS + others)
        ((lost, gained),) = [pair for pair in zip(full, names) if pair[0] != pair[1]]
        self.assertEqual(gained, "uzone")
        self.assertIn(f'takes the place of "{lost}"', said)
        self.assertNotRegex(lost, "ring|stack|bucket")


class Recording(unittest.TestCase):
    def test_replaying_testpmd_gives_the_backend_calls_of_a_real_run(self):
        trace = FOLDER / "testpmd.uzt"
        for burst, asked, sizes in [(32, 250, [8, 20, 250]), (300, 0, [0, 128, 512])]:
            options = ["--burst", str(burst), "--mbcache"]
            forward(RECORDING, [*options, str(asked)], UZONE_RECORD=str(trace))
            for size in sizes:
                with self.subTest(burst=burst, size=size):
                    real = backend_calls(forward(counting(), [*options, str(size)])[0])
                    zone = replayed(trace, size)
                    self.assertEqual((zone["trips"], zone["objects_moved"]), real)
                    self.assertEqual((zone["allocs"], zone["frees"]), (20000, 20000))

    def test_a_failed_get_is_recorded_once(self):
        trace = FOLDER / "failures.uzt"
        play("take-all", RECORDING, UZONE_RECORD=str(trace))
        rows = subprocess.check_output([ZONESIM, "inspect", trace, "--json"], text=True)
        self.assertEqual(json.loads(rows)["failed_calls"], 2)

    def test_a_thread_with_no_lcore_id_has_no_dpdk_cache_in_the_replay_either(self):
        trace = FOLDER / "thread.uzt"
        play("no-lcore", RECORDING, UZONE_RECORD=str(trace))
        real = backend_calls(play("no-lcore", counting()).stdout)
        self.assertEqual(real, (2000, 2000))
        self.assertEqual(replayed(trace, 256)["trips"], 2000)


if __name__ == "__main__":
    with CLEAN_UP:
        unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
