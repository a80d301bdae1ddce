"""Builds and runs the programs. Each prints one line of JSON, and only if its clients ended with the right state."""

import io
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAVED = ROOT / "target" / "results.json"

OURS, PLUGIN, RELEASE = "replicate", "replicate-bevy", "replicate 0.1.0"
RELEASE_COMMIT = "c469b3f51dd2b0f6b3c1f0d96396e39734b7cec0"
# Each library's package, and what else cargo needs to build it.
PROGRAMS = {
    OURS: ("bench-replicate", "--features", "quic"),
    PLUGIN: ("bench-replicate-bevy",),
    "bevy_replicon 0.44.3": ("bench-replicon-44",),
    "bevy_replicon 0.45.5": ("bench-replicon-45", "--ignore-rust-version"),
    "naia 0.25.0": ("bench-naia",),
}
# The release had these precisions and no others, one thread, and no limit for each address.
NEWER_THAN_RELEASE = "|".join(
    [
        r", location_precision = 1.0, rotation_precision = 256",
        r"#\[(actor|net)\((location_precision = 1.0, rotation_)?precision = 256\)\]",
        r"\.send_threads\(option\(\"threads\"\)\.unwrap_or\(1\)\)",
        r"\.connections_per_address\(usize::MAX\)",
    ]
)
PEERS = [library for library in PROGRAMS if library not in [OURS, PLUGIN]]
COMPARED = ["crowd", "forest", "idle", "royale", "battle"]
TIGHT = "battle budget=20000"
ONE_THREAD, TWO_THREADS = "sending threads=1", "sending threads=2"
EVERY_TICK = "royale relevancy_ms=0"
# What only replicate runs, straight after the workload that it is compared with.
VARIANTS = {
    "crowd": ["crowd-bad-links", "crowd-erratic", "crowd-erratic-bad-links"],
    "forest": ["forest-x10"],
    "idle": ["calls"],
    "royale": [EVERY_TICK, "royale-x10"],
    "battle": ["battle players=100", "battle players=300", TIGHT, ONE_THREAD, TWO_THREADS],
}


class Failure(Exception):
    """A program did not build, or did not finish its run."""


class Results:
    """The figures of every run, by library and workload."""

    def __init__(self, runs):
        self.runs = runs

    def add(self, library, workload, figures):
        self.runs.setdefault(library, {}).setdefault(workload, []).append(figures)
        SAVED.write_text(json.dumps(self.runs, indent=1))

    def has(self, workload, library=OURS):
        return workload in self.runs.get(library, {})

    def get(self, workload, figure, library=OURS):
        """The median over the rounds."""
        try:
            return statistics.median(run[figure] for run in self.runs[library][workload])
        except KeyError:
            raise Failure(f"there is no figure `{figure}` for {library} on {workload}") from None

    def best_peer(self, workload, figure):
        return min(self.get(workload, figure, peer) for peer in PEERS)

    def loads(self):
        return [run["load"] for runs in self.runs.values() for rounds in runs.values() for run in rounds if "load" in run]


def ticks(library, workload):
    """The ticks to warm up for and to measure. Slow ticks vary little, so fewer do."""
    if workload.startswith("battle"):
        return ["warm=2", "ticks=5"] if library in PEERS else ["warm=30" if workload == TIGHT else "warm=10", "ticks=20"]
    if library not in PEERS:
        return []
    if library.startswith("naia"):
        # It goes on resending parts of a large first sync for hundreds of ticks.
        warm, measured = {"crowd": (20, 40), "royale": (150, 40)}.get(workload, (600, 60))
    else:
        warm, measured = {"crowd": (30, 200), "royale": (3, 12)}.get(workload, (20, 60))
    return [f"warm={warm}", f"ticks={measured}"]


def package_of(library):
    return PROGRAMS[OURS if library == RELEASE else library]


def target_of(library):
    """Each has a folder of its own, so that building one never holds up a build of another."""
    return ROOT / "target" / ("release-build" if library == RELEASE else PROGRAMS[library][0])


def on_the_release():
    """Puts today's program beside the release's library, and returns its workspace."""
    tree = ROOT / "target" / "release-tree"
    if not tree.exists():
        archive = subprocess.run(["git", "archive", RELEASE_COMMIT], cwd=ROOT.parent, stdout=subprocess.PIPE)
        if archive.returncode != 0:
            raise Failure("the release is not in this clone. Run git fetch --unshallow")
        tarfile.open(fileobj=io.BytesIO(archive.stdout)).extractall(tree, filter="data")
    for package in ["harness", "replicate"]:
        shutil.copytree(ROOT / package, tree / "benchmarks" / package, dirs_exist_ok=True)
    for file in (tree / "benchmarks" / "replicate" / "src").iterdir():
        file.write_text(re.sub(NEWER_THAN_RELEASE, "", file.read_text()))
    return tree / "benchmarks"


def build(library, target):
    """One package at a time, or cargo would give each the features of all. Returns how many crates it has."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics", "--target-dir", target]
    workspace = on_the_release() if library == RELEASE else ROOT
    built = subprocess.run([*command, "--package", *package_of(library)], cwd=workspace, stdout=subprocess.PIPE, text=True)
    if built.returncode != 0:
        raise Failure(f"the program for {library} did not build")
    messages = map(json.loads, built.stdout.splitlines())
    return len({message["package_id"] for message in messages if message["reason"] == "compiler-artifact"})


def clean_build(library):
    def cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.TemporaryDirectory(dir=ROOT / "target") as target:
        before = cpu()
        return {"crates": build(library, target), "cpu_seconds": cpu() - before}


def run(library, workload):
    print(f"  {library}: {workload}", file=sys.stderr, flush=True)
    program = target_of(library) / "release" / package_of(library)[0]
    # The release gives up on some of 1,000 clients who join at once.
    patience = ["handshake=60"] * (library == RELEASE)
    ran = subprocess.run([program, *workload.split(), *ticks(library, workload), *patience], stdout=subprocess.PIPE, text=True)
    if ran.returncode != 0:
        raise Failure(f"{library} failed on {workload}")
    return {**json.loads(ran.stdout), "load": os.getloadavg()[0]}


def measure(rounds, jobs, with_quic, with_build_cost):
    results = Results({})
    # Libraries take turns, so that a change in the machine's load falls on all of them.
    turns = []
    for round in range(rounds):
        for workload in COMPARED:
            # A battle takes the peers minutes, and they are too far behind for noise to matter.
            others = [*PEERS, PLUGIN] if workload != "battle" else [] if round else PEERS
            turns += [(library, workload) for library in [*others, RELEASE, OURS]] + [(OURS, own) for own in VARIANTS[workload]]
        turns += [(RELEASE, TIGHT)] * (round == 0)
    turns += [(PLUGIN, "overhead")] * rounds
    with ThreadPoolExecutor(jobs) as pool:
        for turn, figures in zip(turns, pool.map(lambda turn: run(*turn), turns)):
            results.add(*turn, figures)
    for library in PROGRAMS if with_build_cost else []:
        results.add(library, "build", clean_build(library))
    for library in [RELEASE, OURS] * rounds if with_quic else []:
        try:
            results.add(library, "quic", run(library, "quic"))
        except Failure as failure:
            # The release may drop one of so many clients.
            if library != RELEASE:
                raise
            print(f"  {failure}", file=sys.stderr)
    print(f"figures saved in {SAVED}", file=sys.stderr)
    return results
