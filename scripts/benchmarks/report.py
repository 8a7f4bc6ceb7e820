"""Prints results as plain or Markdown tables."""

from statistics import geometric_mean

from cases import MI, Goal

ENOUGH_BANDWIDTH = 0.9


def duration(seconds):
    for unit, name in (1e-9, "ns"), (1e-6, "us"), (1e-3, "ms"):
        if seconds < 999.5 * unit:
            return f"{seconds / unit:.3g} {name}"
    return f"{seconds:.3g} s"


def print_table(header, rows, markdown):
    """Leaves out columns that are empty, and tables that are."""
    if not rows:
        return
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    if markdown:
        columns = [[cell.replace("|", "\\|") for cell in column] for column in columns]
    columns = [[column[0], "-" * max(map(len, column)), *column[1:]] for column in columns]
    print()
    for row in zip(*columns, strict=True):
        cells = [cell.ljust(len(column[1])) for cell, column in zip(row, columns, strict=True)]
        print(f"| {' | '.join(cells)} |" if markdown else "  ".join(cells).rstrip())


def case_row(result):
    peer, times, share = result.fastest_peer, result.times, result.bandwidth_share
    others = sorted(times.keys() - {"tycho", peer}, key=times.get)
    return [
        result.case.title,
        f"{result.ratio:.2f}x" if peer else "",
        duration(times["tycho"]),
        f"{peer} {duration(times[peer])}" if peer else "",
        f"{share:.0%} of {result.traffic / result.traffic_time / 1e9:.0f} GB/s" if share else "",
        ", ".join(f"{name} {duration(times[name])}" for name in others),
    ]


def memory_row(result):
    ours, limit = result.peak_memory["tycho"], result.case.memory_limit
    peers = {name: peak for name, peak in result.peak_memory.items() if name != "tycho"}
    return [
        result.case.title,
        f"{ours / MI:.1f} MiB",
        f"{limit / MI:.0f} MiB" if limit else "",
        ("met" if ours <= limit else "MISSED") if limit else "",
        ", ".join(f"{name} {peak / MI:.1f} MiB" for name, peak in peers.items()),
    ]


def grouped(results, trait):
    """The results that have a peer, by their family's name or goal."""
    groups = {}
    for result in results:
        if result.ratio and (key := getattr(result.case.family, trait)):
            groups.setdefault(key, []).append(result)
    return groups


def mean_ratio(results):
    return geometric_mean(result.ratio for result in results)


def goal_row(goal, results):
    slower = sum(result.ratio < 1 for result in results)
    return [goal, str(len(results)), f"{mean_ratio(results):.2f}x", str(slower)]


def family_row(family, results):
    """Cases that reach the memory bandwidth count in the mean shown, but not against the target."""
    unbound = [r.ratio for r in results if (r.bandwidth_share or 0) < ENOUGH_BANDWIDTH]
    slower = sum(r.ratio < 1 for r in results)
    met = not slower and (not unbound or geometric_mean(unbound) >= family.target)
    return [
        family.name,
        str(len(results)),
        f"{mean_ratio(results):.2f}x",
        f"{family.target:g}x",
        str(slower),
        str(len(results) - len(unbound)) if family.or_bandwidth else "",
        "met" if met else "MISSED",
    ]


def print_results(results, markdown):
    timed = sorted((r for r in results if r.times), key=lambda r: r.ratio or float("inf"))
    header = ["Case", "Ratio", "Tycho", "Fastest peer", "Bandwidth", "Other peers"]
    print_table(header, [case_row(r) for r in timed], markdown)

    header = ["Case", "Peak memory", "Bound", "Verdict", "Peers"]
    print_table(header, [memory_row(r) for r in results if "tycho" in r.peak_memory], markdown)

    header = ["Family", "Cases", "Geometric mean", "Target", "Slower", "At bandwidth", "Verdict"]
    families = grouped(results, "name").values()
    print_table(header, [family_row(rs[0].case.family, rs) for rs in families], markdown)

    goals = grouped(results, "goal")
    if len(goals) == len(Goal):
        header = ["Kind of work", "Cases", "Geometric mean", "Slower"]
        print_table(header, [goal_row(goal, goals[goal]) for goal in Goal], markdown)
        overall = geometric_mean(map(mean_ratio, goals.values()))
        print(f"\nGeometric mean over the kinds of work: {overall:.2f}x")
