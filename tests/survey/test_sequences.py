import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from spyhop.errors import SpyhopError
from spyhop_survey.sequences.calls import Sequences, read_repertoire
from spyhop_survey.sequences.command import sequences
from spyhop_survey.sequences.findings import zipf
from spyhop_survey.sequences.information import against_distance, information_bits, shuffled_tables
from spyhop_survey.sequences.patterns import _sparse_bits, order_of
from tests.survey.chains import chain, coded, table_text, with_motif
from tests.survey.running import rows


def read(*tables):
    return read_repertoire(tables, column=None, gap_s=3, fewest=3, unknown={"other"}, ignore={"noise"})


def spelt(found):
    names = np.array(found.types)[found.calls]
    return ["".join(each) for each in np.split(names, np.cumsum(found.lengths)[:-1])]


def test_a_pause_a_new_file_or_an_unknown_call_ends_a_sequence(tmp_path):
    calls = [
        ("a", 0, "A"),
        ("a", 2, "B"),
        ("a", 3, "Noise"),
        ("a", 5.9, "A"),
        ("a", 9.9, "C"),
        ("a", 11, "C"),
    ]
    calls += [
        ("b", 12 + at, name) for at, name in enumerate(["B", "B", "A", "Other", "A", "C", "B", "", "A"])
    ]
    lines = [f"{file}.wav,{start},{start + 1},{name}" for file, start, name in reversed(calls)]
    (table := tmp_path / "calls.csv").write_text("\n".join(["file,start,end,label", *lines]))
    repertoire = read(table, table)
    assert spelt(repertoire.sequences) == ["ABA", "BBA", "ACB"]
    assert repertoire.counts == {"A": 5, "B": 4, "C": 3}


def test_tables_that_name_no_file_are_separate_recordings(tmp_path):
    (tmp_path / "1.txt").write_text("0\t1\tA\n2\t3\tB\n4\t5\tA\n")
    (tmp_path / "2.txt").write_text("1\t2\tB\n1.1\t2\tb\n5\t6\tB\n6\t7\tA\n7\t8\tA\n")
    repertoire = read(tmp_path / "1.txt", tmp_path / "2.txt")
    assert spelt(repertoire.sequences) == ["ABA", "BAA"]
    assert "labelled twice" in repertoire.notes[0] and "'B' and 'b'" in repertoire.notes[1]


def test_pairs_never_span_two_sequences():
    found = Sequences.of(["AAB", "BAAA"])
    assert found.pairs(1).tolist() == [[3, 1], [1, 0]]
    assert found.pairs(3).tolist() == [[0, 0], [1, 0]]


def test_zipf_recovers_the_power():
    assert zipf([round(1e6 * rank**-1.3) for rank in (3, 1, 2, 5, 4)]).slope == pytest.approx(-1.3, abs=1e-3)
    assert zipf([5, 5, 5, 5]) is None


def test_mutual_information_agrees_with_scikit_learn():
    calls = chain(rng := np.random.default_rng(0), 50, repeat=0.5)
    pairs = [pair for each in calls for pair in zip(each, each[2:], strict=False)]
    row = against_distance(Sequences.of(calls), 2, 19, rng)[1]
    assert (row.pairs, row.bits) == (
        len(pairs),
        pytest.approx(mutual_info_score(*np.transpose(pairs)) / np.log(2)),
    )


@pytest.mark.parametrize("motif", [("N9", "N4", "N5"), ("N9", "N4", "N4", "N5")])
def test_a_planted_rule_is_found_at_its_own_length_and_no_further(motif):
    found = Sequences.of(with_motif(rng := np.random.default_rng(0), 2000, motif, 0.4))
    order, longer = (order_of(found, len(motif) + more, 199, rng) for more in (0, 1))
    assert order.p <= 0.01 < longer.p
    first = order.patterns[0]
    assert first.calls == motif and first.observed > first.expected and first.q < 1e-6


def test_a_call_that_echoes_the_third_before_beats_the_bigram_chain_there():
    found = coded(rng := np.random.default_rng(0), 1000, repeat=0.4, echo=0.15, back=3)
    assert against_distance(found, 3, 199, rng)[2].chances["bigram"].p <= 0.01


@pytest.mark.parametrize(("repeat", "nulls", "length"), [(0, ["global", "local"], 2), (0.5, ["bigram"], 3)])
def test_with_no_structure_tests_reject_at_their_stated_rate(repeat, nulls, length):
    rng, whole, single = np.random.default_rng(0), [], []
    for _ in range(200):
        found = coded(rng, 150, repeat=repeat)
        order, chances = order_of(found, length, 19, rng), against_distance(found, 2, 19, rng)[1].chances
        whole.append([order.p, *(chances[null].p for null in nulls)])
        single += [pattern.p for pattern in order.patterns]
    assert np.mean(np.array(whole) <= 0.2, axis=0) == pytest.approx(0.2, abs=0.085)  # three standard errors
    assert np.mean(np.array(single) <= 0.05) == pytest.approx(0.05, abs=0.025)


def test_rare_runs_that_chance_alone_makes_common_do_not_stand_out():
    rng = np.random.default_rng(0)
    found = Sequences.of(rng.integers(50, size=(1, 75_000)).astype(str).tolist())
    patterns = order_of(found, 3, 1, rng).patterns
    assert sum(pattern.p < 0.01 for pattern in patterns) > 20
    assert min(pattern.q for pattern in patterns) > 0.05


def test_a_sparse_table_shuffled_call_by_call_gives_the_same_chance():
    rng, rows, columns = np.random.default_rng(0), np.array([6, 0, 3, 2, 1]), np.array([4, 4, 2, 0, 1, 1])
    ours, drawn = (
        _sparse_bits(rows, columns, 4000, rng),
        information_bits(shuffled_tables(rows, columns, 4000, rng)),
    )
    assert np.quantile(ours, (0.1, 0.5, 0.9)) == pytest.approx(np.quantile(drawn, (0.1, 0.5, 0.9)), abs=0.05)
    assert ours.mean() == pytest.approx(drawn.mean(), abs=0.01)


def test_the_command_writes_tables_and_a_report_in_which_names_stay_text(tmp_path, capsys):
    calls = with_motif(np.random.default_rng(0), 600, ("N9", "N4", "N5"), 0.5)
    (table := tmp_path / "calls.csv").write_text(table_text(calls).replace("N9", "=<b>$9$"))
    sequences(table, output=tmp_path, trials=99)
    assert "Runs of 3: more than runs of 2 explain (p = 0.01)" in capsys.readouterr().out
    transitions = rows(tmp_path / "call_transitions.csv")
    assert sum(int(row["count"]) for row in transitions) == sum(len(each) - 1 for each in calls)
    assert sum(float(row["share"]) for row in transitions) == pytest.approx(7)
    assert {row["null"] for row in rows(tmp_path / "call_information.csv")} == {"global", "local", "bigram"}
    patterns = [row["pattern"] for row in rows(tmp_path / "call_patterns.csv") if row["length"] == "3"]
    assert patterns[0] == "'=<b>$9$ > N4 > N5"
    page = (tmp_path / "call_sequences.html").read_text(encoding="utf-8")
    assert "=&lt;b&gt;$9$" in page and "<b>$9" not in page


def test_a_handful_of_calls_gives_a_report_and_no_finding(tmp_path, capsys):
    (table := tmp_path / "calls.csv").write_text(table_text(["AAB"]))
    sequences(table, output=tmp_path)
    said = capsys.readouterr().out
    assert "Too few pairs" in said and "Runs of 3: no sign" in said


@pytest.mark.parametrize(
    ("name", "calls", "message"),
    [
        ("calls.csv", ["AAAA"], "--column"),
        ("calls.csv", ["AB", "BA"], "raise --gap"),
        ("call_types.csv", ["ABAB"], "would replace this table"),
    ],
)
def test_unusable_tables_are_refused_with_a_remedy(tmp_path, name, calls, message):
    (table := tmp_path / name).write_text(text := table_text(calls))
    with pytest.raises(SpyhopError, match=message):
        sequences(table, output=tmp_path)
    assert table.read_text() == text
