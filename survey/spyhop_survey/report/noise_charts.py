"""Charts of noise."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from spyhop_survey.bands import EDGES_HZ, OCTAVES_HZ, THIRDS_HZ, decibels
from spyhop_survey.noise import Masking, Noise
from spyhop_survey.presence import Presence
from spyhop_survey.report.canvas import BLUE, COLOURS, INK, ORANGE, clock_axis, hertz, panels
from spyhop_survey.results import Results
from spyhop_survey.settings import Survey
from spyhop_survey.spans import covered_s, union, utc

DECADES_HZ = (20, 100, 1000, 10_000, 100_000)
SHOWN_OCTAVES = 6


def spectrogram(results: Results) -> Figure:
    """Over the time that was listened to, with each species' detections beneath."""
    settings, minutes = results.manifest.settings, results.minutes
    slices = int(np.isfinite(results.spectrogram).any(axis=0).sum())
    density_db = decibels(results.spectrogram / np.diff(EDGES_HZ))[:, :slices] + settings.calibration_db
    figure, (axes, below) = panels(2, 1, 4.4, 1.0, height_ratios=(4, 1), hspace=0.08)
    ends_s = np.cumsum(minutes["seconds"])
    edges = np.log10(EDGES_HZ[[0, slices]])
    low_db, high_db = np.nanpercentile(density_db, [1, 99.8])
    extent = (0, ends_s[-1], edges[0], edges[1])
    image = axes.imshow(
        density_db.T,
        "viridis",
        vmin=low_db,
        vmax=high_db,
        aspect="auto",
        interpolation="none",
        origin="lower",
        extent=extent,
    )
    shown_hz = [hz for hz in DECADES_HZ if hz < EDGES_HZ[slices]]
    axes.set_yticks(np.log10(shown_hz), map(hertz, shown_hz))
    axes.set_xticks([])
    box = axes.get_position()
    figure.colorbar(
        image, figure.add_axes((0.91, box.y0, 0.012, box.height)), label=f"{settings.unit}, in 1 Hz"
    )

    bins_s = np.linspace(0, ends_s[-1], 241)
    heard = [(name, each.detections) for name, each in results.species.items() if each.strongest]
    for row, (_, detections) in enumerate(heard):
        minute = np.maximum(np.searchsorted(minutes["tape_s"], detections["tape_s"] + 1e-3) - 1, 0)
        listened_s = (ends_s - minutes["seconds"] - minutes["tape_s"])[minute] + detections["tape_s"]
        amount = covered_s(union(listened_s, listened_s + detections["seconds"]), bins_s[:-1], bins_s[1:])
        heights = 0.85 * amount / max(amount.max(), 1e-9)
        below.stairs(row + heights, bins_s, baseline=row, fill=True, color=COLOURS[row % len(COLOURS)])
    below.set_yticks(np.arange(len(heard)) + 0.4, [name for name, _ in heard])
    below.set(xlim=(0, ends_s[-1]), ylim=(0, max(1, len(heard))))
    ticks_s = np.linspace(0, ends_s[-1], 7)[:-1]
    rows = np.searchsorted(ends_s, ticks_s, "right")
    times = map(
        utc, results.timeline.at(minutes["tape_s"][rows] + ticks_s - (ends_s - minutes["seconds"])[rows])
    )
    labels = [
        f"{time:%Y-%m-%d\n%H:%M} UTC" if time else f"{s / 60:.1f} min"
        for time, s in zip(times, ticks_s, strict=True)
    ]
    below.set_xticks(ticks_s, labels, ha="left")
    return figure


def levels(noise: Noise, settings: Survey) -> Figure:
    daily = int(np.isfinite(noise.by_hour_db).any(axis=1).sum()) > 2
    figure, (axes, *others) = panels(1, 1 + daily, 3.0, 0.9 if daily else 0.15)
    lowest, low, median, high, highest = noise.percentiles_db
    bands = np.log10(THIRDS_HZ)
    axes.fill_between(
        bands, lowest, highest, color=BLUE, alpha=0.15, linewidth=0, label="5 to 95% of minutes"
    )
    axes.fill_between(bands, low, high, color=BLUE, alpha=0.3, linewidth=0, label="25 to 75%")
    axes.plot(bands, median, color=BLUE, label="Median")
    shown_hz = [hz for hz in DECADES_HZ if hz <= np.array(THIRDS_HZ)[np.isfinite(median)].max(initial=20)]
    axes.set_xticks(np.log10(shown_hz), map(hertz, shown_hz))
    axes.set(title="Third-octave levels", ylabel=settings.unit)
    axes.legend()
    for axes in others:
        known = np.flatnonzero(np.isfinite(noise.by_hour_db).any(axis=0))
        for octave in known[:: -(-len(known) // SHOWN_OCTAVES)]:
            level_db, colour = (
                noise.by_hour_db[:, octave],
                colormaps["viridis"](0.9 * octave / max(1, known[-1])),
            )
            axes.plot(
                np.arange(24) + 0.5,
                level_db - np.nanmedian(level_db),
                ".-",
                color=colour,
                label=hertz(OCTAVES_HZ[octave]),
            )
        axes.set(title="Background through the day, by octave", ylabel="dB over its median hour")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1)
        clock_axis(axes, str(settings.zone), settings.ferry_spans_h)
    return figure


def masking(masked: Masking, presence: Presence, settings: Survey) -> Figure:
    figure, (daily, classes) = panels(1, 2, 3.1, top=0.8)
    hours = np.arange(24) + 0.5
    daily.bar(hours, np.nan_to_num(presence.by_hour) * 100, 0.85, color=BLUE, label="Present, % of time")
    daily.plot(hours, masked.range_by_hour * 100, ".-", color=ORANGE, label="Range, % of that in quiet")
    daily.set(ylim=(0, 105), ylabel="%")
    clock_axis(daily, str(settings.zone), settings.ferry_spans_h)
    # Animals spread evenly are heard in proportion to the area within range.
    area = masked.class_range**2
    expected = area * np.nanmean(masked.class_presence) / np.nanmean(area)
    places = np.arange(len(area))
    classes.bar(places, np.nan_to_num(masked.class_presence) * 100, 0.7, color=BLUE, label="Present")
    classes.plot(places, expected * 100, "o-", color=INK, label="If lost range were the only cause")
    names = [
        f"{db:.1f} dB\nrange {share:.0%}"
        for db, share in zip(masked.class_db, masked.class_range, strict=True)
    ]
    classes.set_xticks(places, names)
    classes.set(ylabel="% of time listened", ylim=(0, None))
    for axes, title in (
        (daily, "Through the day"),
        (classes, "From the quietest fifth of the minutes to the loudest"),
    ):
        axes.set_title(title, pad=24)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 0.99), ncols=2, borderpad=0)
    return figure
