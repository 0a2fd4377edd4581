"""Figures as Markdown tables and one picture: a model's card, and the output of `spyhop evaluate`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from spyhop.model import Model
from spyhop_training.evaluation import FALSE_PER_HOUR, Figures

CONFUSIONS = 8
SOURCES = ("Site", "Seconds with", "Seconds without", "Credit", "Licence")
NOT_MEASURED = (
    "**Not measured:** the recipe holds no audio out, so nothing shows how well this model works.\n"
)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        texts = (
            "" if c is None else f"{c:.3f}" if isinstance(c, float) else " ".join(str(c).split())
            for c in cells
        )
        return "| " + " | ".join(re.sub(r"([|<\[*`\\])", r"\\\1", text) for text in texts) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)]) + "\n"


def ranged(values: Sequence[float] | None) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(*values) if values else ""


def summary(figures: Sequence[Figures]) -> str:
    header = [
        "Detector",
        "AUC",
        "mAP",
        f"Recall at {FALSE_PER_HOUR} false an hour",
        "False presence per 15 min",
    ]
    rows = (
        [
            own["name"],
            *(ranged(own.get(key)) for key in ("auc", "map", "recall", "false_presence")),
            *(f"{own[key]:,.0f}" for key in ("weights", "multiplications_per_s")),
        ]
        for own in figures
    )
    first = figures[0]
    text = table([*header, "Weights", "Multiplications a second"], rows)
    text += (
        f"\nFrom {first['whale_windows']:,} windows with the species and {first['other_windows']:,} without "
        f"({first['quiet_hours']:.2f} h). Ranges are 95% intervals."
    )
    if "auc" not in first:
        text += " AUC, mAP and recall need held-out audio both with the species and without it."
    if "false_alerts" in first:
        text += (
            f" {first['name']} raised a false alert in {first['false_alerts']} of {first['periods']} periods of up to "
            f"15 minutes: so much audio bounds its rate at {first['false_alerts_per_hour_bound']:.1f} an hour."
        )
    return text + "\n"


def sites(figures: Sequence[Figures]) -> str:
    header = ["Site", "Windows with", "Windows without", "Share detected", "False alerts"]
    keys = ("site", "whale_windows", "other_windows", "detected", "false_alerts")
    rows = (
        [*map(same[0].get, keys), *(site["auc"] for site in same)]
        for same in zip(*(own["sites"] for own in figures), strict=True)
    )
    return table([*header, *(f"AUC: {own['name']}" for own in figures)], rows)


def plot(figures: Sequence[Figures], path: Path) -> None:
    picture = Figure(figsize=(10, 3.8), layout="constrained")
    roc, snr = picture.subplots(1, 2, sharey=True)
    for own in figures:
        if "roc" in own:
            roc.plot(
                *zip(*own["roc"], strict=True),
                label=f"{own['name']} (AUC {own['auc'][0]:.3f})".replace("$", r"\$"),
            )
        if "recall_by_snr" in own:
            levels, recalls, lows, highs = zip(*own["recall_by_snr"], strict=True)
            snr.fill_between(
                levels, lows, highs, alpha=0.12, color=snr.plot(levels, recalls, marker="o")[0].get_color()
            )
    roc.set(
        xscale="log", xlabel="Share of other windows passed", ylabel="Share of whales found", ylim=(0, 1.02)
    )
    snr.set(
        xlabel="RMS in band over the added background (dB)",
        title=f"At {FALSE_PER_HOUR} false detections an hour",
    )
    roc.set_title("As recorded")
    roc.legend(loc="lower right", fontsize="small")
    for axes in (roc, snr):
        axes.grid(alpha=0.3)
    picture.savefig(path, dpi=90)


def write_report(figures: Sequence[Figures], picture: Path) -> str:
    """Draws the picture, where there is something to draw, and returns the text that shows it."""
    text = summary(figures)
    if "roc" in figures[0]:
        plot(figures, picture)
        text += f"\n![Recall against false alarms and against SNR]({picture.name})\n"
    return f"{text}\n{sites(figures)}"


def write_card(model: Model, path: Path) -> None:
    card, rule, front_end = model.card, model.rule, model.front_end
    step_s = model.stride * front_end.hop_s
    parts = [
        f"# Model card: {path.stem}\n",
        f"An int8 detector of `{model.species}` for audio at {model.lowest_rate_hz:,} Hz or more. It hears "
        f"{front_end.bands} bands from {front_end.edges_hz[0]:,.0f} to {front_end.edges_hz[-1]:,.0f} Hz, and gives "
        f"a score every {step_s:.3g} s from {model.context * front_end.hop_s + step_s:.3g} s of sound. An "
        f"encounter is {rule.steps} scores of {rule.threshold:g} or more, in {rule.calls} or more runs, within "
        f"{rule.window_s:g} s.\n",
        f"SHA-256: `{model.sha256}`\n",
    ]
    for split, figures in card["figures"].items():
        parts += [
            f"## On the {split} audio\n",
            write_report(figures, path.with_name(f"{path.stem}-{split}.png")),
        ]
    if not card["figures"]:
        parts.append(NOT_MEASURED)
    held_out = [
        site for figures in card["figures"].values() for site in figures[0]["sites"] if "worst_score" in site
    ]
    real = [(s["worst_sound"] or "unlabelled", s["site"], s["worst_score"]) for s in held_out]
    synthetic = [(name, "synthetic", score) for name, score in card["confusions"].items()]
    parts += [
        "## Known confusions\n",
        "The sounds that score highest without being the species: a held-out site's worst window, and each "
        "synthetic sound's worst of those tried.\n",
        table(
            ["Sound", "From", "Score"],
            (row for rows in (real, synthetic) for row in sorted(rows, key=lambda row: -row[2])[:CONFUSIONS]),
        ),
        "## Training audio\n",
        *([f"Fine-tuned from the model `{card['parent']}`.\n"] if card.get("parent") else []),
        table(SOURCES, card["sources"]),
    ]
    if made := [name for kind in ("calls", "others", "seas") for name in card["recipe"]["material"][kind]]:
        parts.append(f"Synthetic sounds: {', '.join(dict.fromkeys(made))}.\n")
    path.write_text("\n".join(parts), encoding="utf-8")
