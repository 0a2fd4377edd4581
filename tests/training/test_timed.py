import numpy as np
import pytest
import soundfile

from spyhop import SpyhopError
from spyhop.recordings import open_recording
from spyhop_training.bank import mono
from spyhop_training.dataset import read_sources
from spyhop_training.sections import Source
from tests.training.conftest import write


def source_of(folder, rows, header="start,end,label", **keys):
    write(folder / "take.wav", 0)
    (folder / "take.csv").write_text(f"{header}\n{rows}")
    return Source(labels=folder, audio=folder, **keys)


def test_a_table_that_names_no_file_goes_to_the_recording_beside_it_and_no_other(tmp_path):
    for start_s, site in enumerate(("north", "south")):
        write(tmp_path / site / "take1.wav", start_s)
        (tmp_path / site / "take1.txt").write_text(f"{start_s}\t5\tfin\n")
    write(tmp_path / "other.wav", 2)
    source = Source(labels=tmp_path, audio=tmp_path)
    assert [(i.site, i.calls) for i in read_sources([source], "fin")] == [
        ("north", ((0, 5),)),
        ("south", ((1, 5),)),
    ]
    (tmp_path / "north/take10.txt").write_text("7\t8\tfin\n")
    with pytest.raises(SpyhopError, match=r"take10\.txt: names no one recording"):
        read_sources([source], "fin")


def test_labels_beyond_a_recording_do_not_make_it_background(tmp_path):
    write(tmp_path / "take.wav", 0)
    (tmp_path / "take.txt").write_text("2000\t3000\tfin\n")
    with pytest.raises(SpyhopError, match="1 of its 1 labels start after its end at 10 s"):
        read_sources([Source(labels=tmp_path, audio=tmp_path)], "fin")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("take1.txt", "2\t3\tfin\n5\t6\tship\n"),
        (
            "take1.Table.1.selections.txt",
            "Selection\tBegin Time (s)\tEnd Time (s)\tSpecies\n1\t2\t3\tFin\n2\t5\t6\tship\n",
        ),
        ("all.csv", "filename,start_time,end_time,annotation\ntake1.wav,2,3,fin\ntake1.wav,5,6,ship\n"),
    ],
)
def test_label_tables_find_their_recording_and_no_other(tmp_path, name, text):
    write(tmp_path / "take1.flac", 0)
    write(tmp_path / "take.flac", 1)
    (tmp_path / name).write_text(text)
    (item,) = read_sources([Source(labels=tmp_path, audio=tmp_path, names=["fin"])], "fin")
    assert (item.recording.path.name, item.calls) == ("take1.flac", ((2, 3),))
    with pytest.raises(SpyhopError, match="which labels mean the species"):
        read_sources([Source(labels=tmp_path, audio=tmp_path)], "blue")


def test_recordings_of_one_name_keep_their_own_labels(tmp_path):
    write(tmp_path / "north/take.wav", 0)
    write(tmp_path / "south/take.wav", 1)
    source = Source(labels=tmp_path / "calls.csv", audio=tmp_path)
    source.labels.write_text("file,start,end\nnorth/take.wav,1,2\nsouth/take.wav,5,6")
    assert [(i.site, i.calls) for i in read_sources([source], "x")] == [
        ("north", ((1, 2),)),
        ("south", ((5, 6),)),
    ]
    source.labels.write_text("file,start,end\ntake.wav,1,2")
    with pytest.raises(SpyhopError, match="several recordings are named take"):
        read_sources([source], "x")


@pytest.mark.parametrize("labels", [["upcall"], ["upcall", "Upcall"], ["", "upcall"], ["right", ""]])
def test_sources_that_agree_on_one_label_need_no_names(tmp_path, labels):
    sources = [source_of(tmp_path / str(n), f"1,2,{label}") for n, label in enumerate(labels)]
    assert [item.calls for item in read_sources(sources, "right")] == [((1, 2),)] * len(labels)


@pytest.mark.parametrize(
    "labels", [["Ships"], ["no call"], ["humpback"], ["right", "gunshot"], ["upcall", "gunshot"]]
)
def test_a_sole_label_of_something_else_is_not_taken_for_the_species(tmp_path, labels):
    sources = [source_of(tmp_path / str(n), f"1,2,{label}") for n, label in enumerate(labels)]
    with pytest.raises(SpyhopError, match="say in `names` which labels mean the species"):
        read_sources(sources, "right")


@pytest.mark.parametrize("label", ["ship noise", "gunshot"])
def test_a_source_may_lack_the_species_if_its_labels_are_known_for_other_sounds(tmp_path, label):
    whales = source_of(tmp_path / "a", "1,2,upcall\n5,6,gunshot", names=["upcall"])
    others = source_of(tmp_path / "b", f"1,2,{label}", names=["upcall"])
    assert [item.calls for item in read_sources([whales, others], "right")] == [((1, 2),), ()]


@pytest.mark.parametrize("label", ["NARW upcall", "upcall under ship", ""])
def test_calls_under_another_spelling_do_not_become_background(tmp_path, label):
    sources = [
        source_of(tmp_path / f"s{name}", f"1,2,{name}", names=["upcall"]) for name in ("upcall", label)
    ]
    with pytest.raises(SpyhopError, match=f"has '{label}'.*as none is upcall"):
        read_sources(sources, "right")


def test_the_remedy_for_a_table_of_noise_makes_it_background(tmp_path):
    whales, ships = (source_of(tmp_path / name, f"1,2,{name}") for name in ("upcall", "ship"))
    with pytest.raises(SpyhopError, match=r"""has 'ship'.*give names = \["right"\]"""):
        read_sources([whales, ships], "right")
    ships = ships.model_copy(update={"names": ("right",)})
    assert [item.calls for item in read_sources([whales, ships], "right")] == [((1, 2),), ()]


@pytest.mark.parametrize("table", ["{}.Table.1.selections.txt", "{}.txt", "labels_{}.txt", "{}_summary.txt"])
def test_a_short_recording_name_is_not_found_in_the_rest_of_a_table_name(tmp_path, table):
    for start_s, stem in enumerate("12bxy"):
        write(tmp_path / f"{stem}.wav", start_s)
        (tmp_path / table.format(stem)).write_text(f"{start_s}\t9\tfin\n")
    items = read_sources([Source(labels=tmp_path, audio=tmp_path)], "fin")
    assert [item.calls for item in items] == [((start_s, 9),) for start_s in range(5)]


def test_a_label_with_a_question_mark_is_neither_call_nor_background(tmp_path):
    (item,) = read_sources([source_of(tmp_path, "1,2,fin\n4,5,fin?\n7,8,?")], "fin")
    assert (item.calls, item.unsure) == (((1, 2),), ((4, 5), (7, 8)))


def test_annotators_who_box_one_call_give_one_call(tmp_path):
    rows = "1,2,a\n1.1,2.2,A\n1,2,b\n2,3,a\n5,5,a\n5,5,a\n6,9,a\n6.2,7,a\n6.5,9,a"
    (item,) = read_sources([source_of(tmp_path, rows)], "x", every_name=True)
    assert item.calls == ((1, 2.2), (1, 2), (2, 3), (5, 5), (6, 9), (6.2, 7))


def test_weak_labels_alone_mark_whole_files(tmp_path):
    header = "start,end,label,type"
    (item,) = read_sources([source_of(tmp_path, "0,10,fin,WEAK", header)], "fin")
    assert (item.present, item.calls) == (True, None)
    (item,) = read_sources([source_of(tmp_path, "0,10,fin,WEAK\n1,2,fin,BOX", header)], "fin")
    assert (item.calls, item.unsure) == (((1, 2),), ((0, 10),))
    (item,) = read_sources(
        [source_of(tmp_path, "0,10,blue,WEAK\n0,5,fin,WEAK", header)], "x", every_name=True
    )
    assert (item.calls, item.unsure) == ((), ((0, 10), (0, 5)))


def test_a_raven_selection_is_heard_on_its_own_channel(tmp_path):
    header = "Selection,Channel,Begin Time (s),End Time (s)"
    source = source_of(tmp_path, "1,3,1,2\n2,2,5,6", header)
    assert [item.calls for item in read_sources([source], "fin")] == [((1, 2), (5, 6))]
    samples = np.random.default_rng(0).normal(0, 0.1, (10_000, 3)).astype(np.float32)
    soundfile.write(tmp_path / "take.wav", samples, 1000, "FLOAT")
    second, third = read_sources([source], "fin")
    assert (second.calls, second.unsure, third.calls) == (((5, 6),), ((1, 2),), ((1, 2),))
    assert np.array_equal(mono(third.recording, 1, 2), samples[1000:3000, 2])
    assert third.recording.fingerprint == open_recording(tmp_path / "take.wav").fingerprint
    soundfile.write(tmp_path / "take.wav", samples[:, :2], 1000)
    with pytest.raises(SpyhopError, match="has 2 channels, and so no channel 3"):
        read_sources([source], "fin")


def test_labels_for_missing_audio_are_counted_and_unrelated_files_are_passed_over(tmp_path, capsys):
    rows = "take.wav,1,2\ngone.wav,1,2\nbroken.wav,1,2"
    source = source_of(tmp_path, rows, "file,start,end", skip=["broken.*", "notes.txt"])
    for name in ("broken.wav", "unlabelled.wav", "CONFIG.TXT", "SM4_A_Summary.txt", "notes.txt"):
        (tmp_path / name).write_text("neither audio nor labels")
    assert [item.calls for item in read_sources([source], "fin")] == [((1, 2),)]
    assert "1 of 3 labels are for audio that is not in" in (said := capsys.readouterr().err)
    assert "such as gone.wav" in said


def test_a_skipped_recording_does_not_pass_its_labels_to_a_namesake(tmp_path):
    write(tmp_path / "north/take.wav", 0)
    write(tmp_path / "south/take.wav", 1)
    source = Source(labels=tmp_path / "calls.csv", audio=tmp_path, skip=["north/*"])
    source.labels.write_text("file,start,end\nnorth/take.wav,1,2\nsouth/take.wav,5,6")
    assert [(i.site, i.calls) for i in read_sources([source], "x")] == [("south", ((5, 6),))]
