"""The figures as Markdown."""

from .measuring import COMPARED, EVERY_TICK, ONE_THREAD, OURS, PROGRAMS, RELEASE, TIGHT, TWO_THREADS

TITLES = {
    "server_us": "Server CPU, µs a tick",
    "bytes": "Bytes a client a tick",
    "heap_mb": "Peak server heap, MB",
    "client_us": "Client CPU, µs a tick",
}
OWN = {
    "crowd": "crowd",
    "crowd-bad-links": "crowd, bad links",
    "crowd-erratic": "crowd, erratic",
    "crowd-erratic-bad-links": "crowd, erratic on bad links",
    "forest": "forest",
    "forest-x10": "forest, 100,000 trees",
    "royale": "royale",
    EVERY_TICK: "royale, evaluated every tick",
    "royale-x10": "royale, 500,000 actors",
    "battle players=100": "battle, 100 players",
    "battle players=300": "battle, 300 players",
    TIGHT: "battle, 20 kB/s",
}


def number(value):
    """To three figures at most, which is more than two runs agree on."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 or rounded == 0 else f"{rounded:.1f}"


def table(header, rows):
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def comparison(results, figure):
    def cell(library, load):
        return number(results.get(load, figure, library)) if results.has(load, library) else ""

    rows = [[library] + [cell(library, load) for load in COMPARED] for library in [*PROGRAMS, RELEASE]]
    if figure == "server_us":
        rows.insert(1, [f"{OURS}, evaluating every tick", "", "", "", number(results.get(EVERY_TICK, figure)), ""])
    return table([TITLES[figure], *COMPARED], rows)


def variants(results):
    rows = [[name] + [number(results.get(workload, figure)) for figure in TITLES] for workload, name in OWN.items()]
    return table([OURS, *TITLES.values()], rows)


def ages(results):
    rows = [
        [f"{library}, {budget} kB/s"] + [number(results.get(load, age, library)) for age in ["near_age_ms", "far_age_ms", "oldest_ms"]]
        for load, budget in [("battle", 100), (TIGHT, 20)]
        for library in [OURS, RELEASE]
    ]
    return table(["Age of positions in the battle, ms", "Near", "Far", "Oldest"], rows)


def threads(results):
    times = [number(results.get(load, "end_tick_us")) for load in [ONE_THREAD, TWO_THREADS]]
    return table(["On the clock, µs", "One thread", "Two"], [["The battle's `end_tick`", *times]])


def calls(results):
    figures = [number(results.get("calls", figure)) for figure in ["client_ns", "server_ns", "bytes", "allocations"]]
    return table(["Call", "Client, ns", "Server, ns", "Bytes", "Allocations"], [["input", *figures]])


def quic(results):
    def get(figure):
        return results.get("quic", figure)

    share = get("transport_ms") / (get("transport_ms") + get("game_thread_ms"))
    release = (f"{results.get('quic', it, RELEASE):.1f}" for it in ["game_thread_ms", "transport_ms"])
    rows = [
        ["Ticks a second", f"{get('ticks_a_second'):.1f}"],
        ["Tick on the clock, median and 99th percentile", f"{get('wall_p50_ms'):.1f} and {get('wall_p99_ms'):.1f} ms"],
        ["Game thread's CPU a tick, mean and 99th percentile", f"{get('game_thread_ms'):.1f} and {get('cpu_p99_ms'):.1f} ms"],
        ["Transport's CPU a tick, and its share of the server's", f"{get('transport_ms'):.1f} ms, {share:.0%}"],
        ["The release's game thread and transport", " and ".join(release) + " ms" if results.has("quic", RELEASE) else "it did not finish"],
        ["UDP datagrams a client a tick, both ways together", f"{get('datagrams'):.2f}"],
        ["Load average", f"{get('load'):.1f}"],
    ]
    return table([f"{get('clients'):.0f} QUIC clients", ""], rows)


def builds(results):
    rows = [[name] + [f"{results.get('build', figure, name):.0f}" for figure in ["cpu_seconds", "crates"]] for name in PROGRAMS]
    return table(["Clean release build", "CPU seconds", "Crates"], rows)


def markdown(results, verdicts):
    parts = [comparison(results, figure) for figure in TITLES] + [variants(results), ages(results), threads(results), calls(results)]
    parts += [section(results) for workload, section in [("quic", quic), ("build", builds)] if results.has(workload)]
    rows = [[what, target, measured, "met" if is_met else "**missed**"] for what, target, measured, is_met in verdicts]
    parts.append(table(["Measure", "Target", "Measured", ""], rows))
    parts.append(f"Load average during the run: {min(results.loads()):.1f} to {max(results.loads()):.1f}.")
    return "\n\n".join(parts)
