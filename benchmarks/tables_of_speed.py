"""The tables of time and memory."""

from cells import Figures, Table, memory, ms, share, target


def machine(figures: Figures) -> Table:
    yield ("Measured on",)
    yield (figures["machine"],)


def home_speed(figures: Figures) -> Table:
    home = figures["home"]
    yield (
        f"{home['speed-50']['total']} commands",
        "p50",
        "p95",
        "Peer's p50",
        "Peer's p95",
        "Times as fast, at p50",
    )
    for size in (50, 2000):
        ours, peer = home[f"speed-{size}"], home[f"peer-speed-{size}"]
        times = (ms(row[key]) for row in (ours, peer) for key in ("p50_ms", "p95_ms"))
        yield f"{size:,} entities", *times, f"{peer['p50_ms'] / ours['p50_ms']:.1f}"


def home_loading(figures: Figures) -> Table:
    load, given = figures["home"]["load"], figures["home"]["set_home"]
    yield "Also", "Measured"
    yield "Loading a language", f"{ms(min(load['loads_ms']))} to {ms(max(load['loads_ms']))}"
    yield "Peak memory with five loaded, Chinese among them", memory(load["peak_mb"])
    yield "`set_home` with 2,000 entities", ms(given["new_ms"])
    yield "The same, where only states have changed", ms(given["same_names_ms"])


def engine_peers(figures: Figures) -> Table:
    engine = figures["engine"]
    yield "", "The server writes", "Embedded: right, p50", "Server: right, p50", "Times as fast"
    for task, form, written in (
        ("commands", "label", "the same label, after the same prompt"),
        ("commands", "json", "whole JSON"),
        ("tickets", "json", "whole JSON, as the embedded engine does"),
    ):
        ours, peer = engine[f"{task}-embedded"], engine[f"{task}-{form}"]
        sides = (f"{row['correct']}, {ms(row['p50_ms'])}" for row in (ours, peer))
        yield f"{ours['total']} {task}", written, *sides, f"{peer['p50_ms'] / ours['p50_ms']:.1f}"


def engine_kernels(figures: Figures) -> Table:
    rows = [figures["engine"][f"kernels-{count}"] for count in (1, 12, 64)]
    yield "To read", "1 token", "12", "64"
    for name, key in (
        ("The embedded engine", "embedded_ms"),
        ("llama.cpp's kernels, repacked", "llama_cpp_ms"),
        ("ONNX Runtime's 4-bit multiplications of as many weights, and nothing else", "bare_ms"),
    ):
        yield name, *(ms(row[key]) for row in rows)


def engine_models(figures: Figures) -> Table:
    engine = figures["engine"]
    yield "Model", "Commands, alone", "p50", "Triage example", "p50", "Peak memory"
    for name in (one.removesuffix("-commands") for one in engine if one.endswith("-commands")):
        rows = engine[f"{name}-commands"], engine[f"{name}-tickets"]
        cells = (
            c for row in rows for c in (share(row["correct"], row["total"]), ms(row["p50_ms"]))
        )
        yield name, *cells, memory(max(row["peak_mb"] for row in rows))


def engine_busy(figures: Figures) -> Table:
    yield "", "Alone", "Beside a busy process", "Times as slow", "Target"
    for key, name in (
        ("read", "Read 64 tokens"),
        ("write", "Write 16 tokens"),
        ("encode", "Encode 20 texts"),
    ):
        alone, shared = (
            1000 * figures["engine"][f"busy-{key}"][k] for k in ("alone_s", "shared_s")
        )
        yield (
            name,
            ms(alone),
            ms(shared),
            f"{shared / alone:.1f}",
            target("2.5", shared <= 2.5 * alone),
        )


def start(figures: Figures) -> Table:
    first, second = figures["start"]["first"], figures["start"]["second"]
    whole = first["install_s"] + first["run_s"]
    yield "", "Measured", "Target"
    measured = f"{whole:.0f} s, of which {first['install_s']:.0f} are pip's"
    yield "The first run", measured, target("60 s", whole <= 60)
    sizes = f"{memory(first['models_mb'])}; {memory(first['packages_mb'])}"
    yield "Its models; its packages", sizes, ""
    for name, seconds in (
        ("A second start, to the answer of SmolLM2-1.7B alone", second["model_only_s"]),
        ("The same, after a fast stage that was unsure", second["both_stages_s"]),
    ):
        yield name, f"{seconds:.1f} s", target("2 s", seconds <= 2)


def watch_live(figures: Figures) -> Table:
    yield "Talk", "Alerts", "p50", "p95", "Dropped", "Peak memory", "Target"
    for key, name, most in (("en-1", "English", 6), ("mixed-1", "Bilingual", 8)):
        row = figures["live"][f"live-{key}"]
        yield (
            f"{name}, {row['minutes']:.0f} minutes",
            row["alerts"],
            *(f"{row[delay]:.1f} s" for delay in ("p50_s", "p95_s")),
            row["dropped"],
            memory(row["peak_mb"]),
            target(f"p95 {most} s, none dropped", row["p95_s"] <= most and not row["dropped"]),
        )


def watch_waits(figures: Figures) -> Table:
    live = figures["live"]
    seconds = live["bar"]["seconds"]
    yield "Also", "Measured", "Target"
    yield "Setting a new rule's bar, once", f"{seconds:.1f} s", target("3 minutes", seconds <= 180)
    for key, name in (("new", "in a new talk"), ("long", "after three hours of talk")):
        row = live[f"panel-{key}"]
        measured = f"p50 {ms(row['p50'])}, slowest {ms(row['most'])}"
        yield f"An alert reaching the panel, {name}", measured, target("200 ms", row["most"] <= 200)


def serving(figures: Figures) -> Table:
    added, clients, overload, first, *later = figures["serving"].values()
    seconds = max(row["seconds"] for row in later)
    yield "", "Measured", "Target"
    yield (
        f"Time added to a call, p50 of {added['calls']}",
        f"HTTP {ms(added['http_ms'])}; Wyoming {ms(added['wyoming_ms'])}",
        target("2 ms", max(added["http_ms"], added["wyoming_ms"]) <= 2),
    )
    yield (
        "32 clients at once",
        f"{clients['served_a_second']:.0f} calls a second, {clients['ratio']:.0%} of a loop over "
        f"the library; {clients['crossed_or_lost']} answers crossed or lost",
        target("70%", clients["ratio"] >= 0.7 and not clients["crossed_or_lost"]),
    )
    yield (
        f"Ten times what SmolLM2-1.7B can take, for {overload['seconds']:.0f} s",
        f"{overload['answered']:,} answered and {overload['refused']:,} refused. Quick calls' p95 "
        f"went from {ms(overload['idle_p95_ms'])} to {ms(overload['loaded_p95_ms'])}, and memory "
        f"from {overload['first_fifth_mb']:,.0f} to {overload['last_fifth_mb']:,.0f} MB",
        target("3 times as slow", overload["ratio"] <= 3 and not overload["quick_refused"]),
    )
    yield (
        "A correction, tried on every case",
        f"{seconds:.1f} s. The first takes {first['seconds']:.1f} s unless the page has been open",
        target("5 s", seconds <= 5),
    )


def harness(figures: Figures) -> Table:
    yield (
        "Instant model",
        "Cases",
        "Cases a second",
        "pydantic-evals",
        "Times as fast",
        "Target",
        "Peak memory",
    )
    for name, row in figures["harness"].items():
        ratio = row["a_second"] / row["peer"]
        yield (
            "A server on loopback" if name.endswith("server") else "A function",
            *(f"{row[key]:,.0f}" for key in ("cases", "a_second", "peer")),
            f"{ratio:.1f}",
            target("5", ratio >= 5),
            memory(row["peak_mb"]) if row["peak_mb"] else "",
        )


TABLES = {
    one.__name__: one
    for one in (
        machine, home_speed, home_loading, engine_peers, engine_kernels, engine_models, engine_busy,
        start, watch_live, watch_waits, serving, harness,
    )
}  # fmt: skip
