"""`spyhop annotate`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter
from cyclopts.validators import Number

from spyhop.errors import SpyhopError
from spyhop_training.annotation.find_commands import find
from spyhop_training.extra import need

if TYPE_CHECKING:
    from spyhop_training.annotation.project import Project

app = App(name="annotate", help="Turns unlabelled audio into labels: find, group, label, learn and export.")
app.command(find)

Count = Annotated[int, Parameter(validator=Number(gte=1, lte=10_000))]
Flag = Annotated[bool, Parameter(negative=())]


def _open(folder: Path) -> Project:
    from spyhop_training.annotation.project import Project

    if not len(project := Project(folder)):
        raise SpyhopError(
            f"{folder}: has no candidates; add recordings, or find with other options in a new folder"
        )
    return project


@app.command
def group(
    project: Path,
    /,
    *,
    by: Literal["quantiles", "clicks", "autoencoder"] | None = None,
    radius: Annotated[float, Parameter(validator=Number(gte=0.01, lte=100))] = 0.5,
    smallest: Count = 10,
    steps: Annotated[int, Parameter(validator=Number(gte=1, lte=1_000_000))] = 600,
    seed: Annotated[int, Parameter(validator=Number(gte=0, lt=2**32))] = 0,
) -> None:
    """Lay the candidates out on a map, like beside like, and find its clusters.

    Parameters
    ----------
    project
        The project's folder.
    by
        What makes two alike. By default clicks for click trains, and otherwise quantiles.
    radius
        DBSCAN's, in the map's units. Smaller gives more clusters.
    smallest
        Candidates within that radius that start a cluster.
    steps
        Of the auto-encoder's training.
    seed
        Of the map and the auto-encoder.
    """
    need("umap")
    from spyhop_training.annotation import grouping

    opened = _open(project)
    by = by or ("clicks" if opened.method == "trains" else "quantiles")
    sizes = Counter(
        grouping.group(opened, by, radius=radius, smallest=smallest, steps=steps, seed=seed).tolist()
    )
    alone = sizes.pop(0, 0)
    largest = ", ".join(f"{size:,}" for _, size in sizes.most_common(12)) + ", ..." * (len(sizes) > 12)
    print(f"Clusters by {by}: {len(sizes):,}{f' (of {largest})' if sizes else ''}. In none: {alone:,}")


@app.command
def page(
    project: Path,
    /,
    *,
    labels: str = "",
    port: Annotated[int, Parameter(validator=Number(gte=0, lte=65_535))] = 0,
    browser: bool = True,
) -> None:
    """Look, listen and label in a browser on this machine.

    Parameters
    ----------
    project
        The project's folder.
    labels
        Labels to have ready, with commas between. The page can add more.
    port
        By default, any that is free.
    browser
        Open the page at once.
    """
    need("plotly")
    import threading
    import webbrowser
    from contextlib import suppress

    from spyhop_training.annotation.server import serving

    with serving(_open(project), _names(labels), port) as url, suppress(KeyboardInterrupt):
        print(f"Open {url}\nEach label is saved as you give it. Stop with Ctrl-C.", flush=True)
        if browser:
            webbrowser.open(url)
        threading.Event().wait()


def _names(labels: str) -> list[str]:
    return [name for name in labels.split(",") if name.strip()]


@app.command
def thumbnails(
    project: Path,
    folder: Path,
    /,
    *,
    labels: str = "",
    cluster: Annotated[int | None, Parameter(validator=Number(gte=0, lte=1_000_000))] = None,
    count: Count = 200,
    sounds: Flag = False,
) -> None:
    """Write shuffled pictures of unlabelled candidates, to be sorted into folders.

    Parameters
    ----------
    project
        The project's folder.
    folder
        A new folder for the pictures.
    labels
        Folders to have ready, with commas between. Any folder that you add is a label too.
    cluster
        Only from this one.
    count
        The most pictures to write.
    sounds
        Also write each one's sound.
    """
    opened = _open(project)
    numbers = set(range(len(opened)))
    if cluster is not None:
        numbers = {row[0] for row in opened.rows("SELECT number FROM places WHERE cluster = ?", cluster)}
        if not numbers:
            raise SpyhopError(
                f"{project}: has no cluster {cluster}; `spyhop annotate group` finds and lists them"
            )
    _hand_out(opened, sorted(numbers - set(opened.labels())), folder, _names(labels), count, sounds)


def _hand_out(
    project: Project, numbers: list[int], folder: Path, labels: list[str], count: int, sounds: bool
) -> None:
    from spyhop_training.annotation.project import UNSORTED
    from spyhop_training.annotation.thumbnails import write_thumbnails

    written = write_thumbnails(project, numbers, folder, labels, count=count, sounds=sounds)
    print(
        f"Move the {written:,} pictures in {folder / UNSORTED} into the folders beside it, and then `collect` them."
    )


@app.command
def collect(project: Path, folder: Path, /, *, rest: str | None = None, relabel: Flag = False) -> None:
    """Take labels from pictures that have been sorted into folders.

    Parameters
    ----------
    project
        The project's folder.
    folder
        The one that `thumbnails` or `learn` wrote.
    rest
        A label for the pictures that are still unsorted.
    relabel
        Also change the labels of candidates that have one. The history keeps the old.
    """
    from spyhop_training.annotation.thumbnails import collect

    print(*collect(_open(project), folder, rest=rest, relabel=relabel), sep="\n")


@app.command
def learn(project: Path, /, *, label: str, count: Count = 20, thumbnails: Path | None = None) -> None:
    """Train on the labels so far, and offer the candidates that are most worth labelling next.

    Parameters
    ----------
    project
        The project's folder.
    label
        That of the sound that you are looking for. Every other label but unsure counts against it.
    count
        Candidates to offer.
    thumbnails
        A new folder for pictures of the offers. Otherwise they wait on the page.
    """
    need("sklearn")
    from spyhop_training.annotation import learning

    opened = _open(project)
    offers, said = learning.learn(opened, learning.Pool(opened), label, count)
    reasons = ", ".join(f"{number} {reason}" for reason, number in Counter(offers.values()).items())
    print(f"{said}\nOffered: {reasons or 'none, since all have a label'}")
    if thumbnails:
        _hand_out(opened, list(offers), thumbnails, [label, "noise"], count, sounds=False)


@app.command
def export(project: Path, output: Path, /, *, clips: bool = True) -> None:
    """Write the labels as tables, and their sounds as folders that `spyhop train` reads.

    Parameters
    ----------
    project
        The project's folder.
    output
        A new folder.
    clips
        Cut a clip for each label.
    """
    from spyhop_training.annotation.export import export
    from spyhop_training.annotation.thumbnails import tally

    export(opened := _open(project), output, clips=clips)
    print(f"{output}: {tally(list(opened.labels().values()))}")
