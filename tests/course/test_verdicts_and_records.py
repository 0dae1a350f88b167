"""The verdicts on the paper's claims, and the records that they are drawn from."""

import pandas as pd
import pytest

from ccl_lib import CCLClassifier
from ccl_lib.course import classifier_of, published_ablation, recorded
from ccl_lib.course.comparison import chosen_runs
from ccl_lib.course.verdicts import Claim, at_largest_scale, leads, verdict
from ccl_lib.studies import best_on_dev, load_records
from ccl_lib.studies.records import write_record

LUCK = [0, 7, -7]  # shared by the runs of a seed, so pairing must cancel it


def runs(scale="small", **gains):
    return pd.DataFrame(
        {"method": method, "seed": seed, "test": "SBIC", "macro_f1": 60 + LUCK[seed] + gain}
        for method, each_seed in gains.items()
        for seed, gain in enumerate(each_seed)
    ).assign(whose="ours", scale=scale)


@pytest.mark.parametrize(
    ("gains", "options", "expected"),
    [
        ({"a": [2.9, 3, 3.1], "c": [1, 1, 1]}, {}, "held: 2.0 ± 0.2 over c"),
        ({"a": [2.9, 3, 3.1], "c": [4, 4, 4]}, {}, "not held: -1.0 ± 0.2 over c"),
        ({"a": [2.9, 3, 3.1], "c": [4, 4, 4]}, {"margin": -2}, "held: -1.0 ± 0.2 over c"),
        ({"a": [-2.9, -3, -3.1], "c": [1, 1, 1]}, {"sign": -1}, "held: 3.0 ± 0.2 over b"),
        ({"a": [1, 2, 3], "c": [0, 1, 2]}, {}, "undecided: 2.0 ± 2.5 over b"),
        ({"a": [2.9, 3, 3.1]}, {}, "undecided: 3.0 ± 0.2 over b"),  # one rival is missing
        ({"a": [9], "c": [1]}, {}, "undecided: 8.0 (one run) over c"),
    ],
)
def test_a_verdict(gains, options, expected):
    claim = Claim("method", "a", "bc", **options)
    word, lead = verdict(claim, leads(claim, runs(b=[0, 0, 0], **gains), least_seeds=1))
    assert f"{word}: {lead.gap} over {lead.rival}" == expected


def test_each_rival_is_met_at_the_first_scale_with_enough_seeds():
    large = runs("large", a=[5, 5, 5], b=[0, 0, 0], c=[0, 0])
    readers = runs("a reader's", a=[9, 9, 9], c=[0, 0, 0]).assign(whose="yours")
    small = runs(a=[1, 1, 1], b=[3, 3, 3], c=[2, 2, 2])
    found = leads(Claim("method", "a", "bcd"), large, readers, small)
    assert [(lead.rival, lead.scale, lead.gap.mean) for lead in found] == [
        ("b", "large", 5),
        ("c", "small", -1),
    ]


def test_a_claim_that_no_run_bears_on_has_no_row():
    assert list(at_largest_scale(chosen_runs("bert_table2")).index) == [
        "beats four rivals on new corpora",
        "loses nothing to CE on IHC",
        "picks better positives than SCL",
    ]


def test_a_readers_study_is_found_under_any_name_and_a_sample_is_labelled(tmp_path, monkeypatch):
    [first, second, *_] = load_records("table2_quick")
    second["posts"]["train"] = 3000
    elsewhere = first | {"train": "gab"}
    for path, record in {"a/1": first, "b/1": first, "b/2": second, "b/3": elsewhere}.items():
        write_record(tmp_path / "runs" / f"{path}.json", record)
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    yours = recorded("table2_quick", yours="~/runs").query("whose == 'yours' and test == 'IHC'")
    assert sorted(yours["scale"]) == ["frozen MiniLM", "frozen MiniLM, 3,000 posts"]


def test_a_misspelt_study_or_folder_is_refused(tmp_path):
    with pytest.raises(ValueError, match="'tabel2_quick' is not a study"):
        recorded("stall", "tabel2_quick", yours=tmp_path)
    with pytest.raises(FileNotFoundError, match="no folder"):
        recorded("stall", yours=tmp_path / "absent")


def settings_of(table):
    """Each method's settings, but for the seed and what the library added later."""
    return {
        method: (record["options"], *map(record["settings"].get, ("learning_rate", "batch_size")))
        for method, record in zip(table["method"], table["record"], strict=True)
    }


@pytest.mark.parametrize(
    ("tuning", "reported"),
    [("tuning_ihc", ["table2_quick", "rivals_quick"]), ("tuning_sbic", ["table3_quick"])],
)
def test_reported_settings_won_an_equal_search_on_dev(tuning, reported):
    search, final = recorded(tuning), recorded(*reported)
    assert set(search.groupby(["method", "test"]).size()) == {9}
    assert not set(search["seed"]) & set(final["seed"])
    searched = ["temperature", "ce_weight", "learning_rate", "batch_size"]
    searched += [name for name in ("extra_copies", "step_size") if name in search]
    assert settings_of(best_on_dev(search, searched)) == settings_of(final.query("method != 'DFR'"))


def test_a_record_gives_back_its_classifier():
    for record in load_records("rivals_quick"):
        method, settings = classifier_of(record).resolve()
        assert record["options"].items() <= vars(method).items()
        assert (record["settings"] | {"precision": "auto"}).items() <= vars(settings).items()


def test_the_light_preset_is_the_model_that_was_tested():
    record = recorded("transfer").query("encoder == 'E5' and seed == 0")["record"].iloc[0]
    preset = CCLClassifier.from_preset("cross_dataset", pooling="mean")
    assert preset.resolve() == classifier_of(record).resolve()


def test_a_preset_takes_changes_and_an_unknown_one_is_refused():
    assert CCLClassifier.from_preset("cross_dataset", threshold="usual").threshold == "usual"
    assert CCLClassifier.from_preset("cross_dataset").threshold == "balanced"
    with pytest.raises(ValueError, match="cross_dataset"):
        CCLClassifier.from_preset("best")


def test_the_published_ablation_agrees_with_itself():
    table = published_ablation()
    assert len(table) == 96
    uncapped = table[table["k"].isna()].groupby(["method", "batch_size"])["macro_f1"]
    assert uncapped.nunique().tolist() == [1] * 8
