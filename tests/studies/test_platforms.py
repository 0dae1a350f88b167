"""The four platforms' readers, on harmless files in the publishers' formats, and the grid."""

import itertools
import json
import shutil

import pandas as pd
import pytest

from ccl_lib import CCLClassifier
from ccl_lib.baselines import PosEmoClassifier
from ccl_lib.cli import main
from ccl_lib.corpora import PLATFORMS, CorpusError, load_tables
from ccl_lib.corpora.platform_readers import shared_target
from ccl_lib.course import published_grid, recorded
from ccl_lib.studies import load_records, map_of
from ccl_lib.studies.data import load_data
from ccl_lib.studies.definition import load_study
from ccl_lib.studies.platforms import AWAY, HOME, cross_platform, home_and_away, platform_table
from ccl_lib.text.leaks import occurs_in
from tests.studies.test_runner import write_study


def entry(text, votes, targets=("None",), rationales=()):
    annotators = [{"label": vote, "target": list(targets)} for vote in votes]
    return {"post_tokens": text.split(), "annotators": annotators, "rationales": list(rationales)}


@pytest.fixture
def published_files(tmp_path, monkeypatch):
    monkeypatch.setenv("CCL_DATA_DIR", str(tmp_path))
    for folder in ("hatexplain", "reddit", "youtube"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "STAND_IN.txt").write_text("Made up.")
    entries = {
        "1_gab": entry(
            "cold soup", ["hatespeech", "offensive", "normal"], ["Hindu"], [[1, 0], [1, 1]]
        ),
        "2_gab": entry("warm soup", ["normal", "normal", "offensive"]),
        "3_gab": entry("REDDIT test", ["normal"] * 3),
        **{f"{name}_gab": entry(f"gab {name}", ["normal"] * 3) for name in ("val", "test")},
        **{f"{n}_twitter": entry(f"tweet {n}", ["normal"] * 3) for n in ("train", "val", "test")},
    }
    ids = {name: [f"{name}_gab", f"{name}_twitter"] for name in ("val", "test")}
    ids["train"] = ["1_gab", "2_gab", "3_gab", "train_twitter"]
    (tmp_path / "hatexplain/dataset.json").write_text(json.dumps(entries))
    (tmp_path / "hatexplain/post_id_divisions.json").write_text(json.dumps(ids))
    for split in ("train", "dev", "test"):
        rows = f'id\ttext\tlabels\n1\treddit {split}\tCounterSpeech\n2\t"a[linebreak]{split}\t'
        rows += "IdentityDirectedAbuse,PersonDirectedAbuse\n"
        (tmp_path / f"reddit/cad_v1_1_{split}.tsv").write_text(rows)
        posts = {"text": [f"video {split}", "forum"], "source": ["youtube", "wsf"]}
        posts |= {"hateful_layer": ["HS", "Non-HS"], "target": ["LGBTQ+", None]}
        pd.DataFrame(posts).to_parquet(tmp_path / f"youtube/ishate_{split}.parquet.gzip")
    return tmp_path


def test_each_publishers_format_gives_text_label_and_shared_target(published_files):
    table = platform_table().query("split == 'train'").fillna("unknown")
    assert table[["platform", "text", "label", "target"]].to_numpy().tolist() == [
        ["gab", "cold soup", 1, "religion"],
        ["gab", "warm soup", 0, "other"],  # Its third post is in Reddit's test split.
        ["reddit", "reddit train", 0, "unknown"],
        ["reddit", '"a\ntrain', 1, "unknown"],
        ["twitter", "tweet train", 0, "other"],
        ["youtube", "video train", 1, "gender"],
    ]
    assert load_tables("gab")["train"]["rationale"].tolist() == [[1, 0.5], [0, 0]]


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("hatexplain/dataset.json", "{}", "not HateXplain's pair"),
        ("reddit/cad_v1_1_dev.tsv", "text\tlabels\nsoup\tTasty\n", "1 rows have unknown labels"),
        ("youtube/ishate_dev.parquet.gzip", "<html>", "not ISHate's Parquet"),
    ],
)
def test_a_wrong_file_is_named(published_files, path, content, cause):
    (published_files / path).write_text(content)
    with pytest.raises(CorpusError, match=cause):
        load_tables("twitter")


def test_a_post_with_two_targets_has_none():
    assert [shared_target(names) for names in (["Hindu", "Women"], [], ["Asian", "Other"])] == [
        None,
        None,
        "race",
    ]


def test_swapped_splits_train_on_dev_with_its_rationales_and_never_on_test(published_files):
    data = load_data(load_study("platforms_rationales"), "gab")
    assert (data.train["text"], data.train["rationale"]) == (["gab val"], [[0, 0]])
    assert data.dev["text"] == ["cold soup", "warm soup"]


@pytest.mark.corpora(*PLATFORMS)
def test_no_real_training_post_is_in_any_test_split():
    table = platform_table()
    tested = table["split"] == "test"
    leaks = int(occurs_in(table["text"][~tested], table["text"][tested], reposts=False).sum())
    assert leaks == 0
    sizes = table[tested].groupby("platform").size().to_dict()
    assert sizes == {"gab": 1036, "reddit": 5307, "twitter": 888, "youtube": 419}


@pytest.fixture
def two_sites():
    """Site B has site A's labels the other way round, so only the diagonal can be right."""
    days = itertools.count()
    return pd.DataFrame(
        {"text": f"{text}, on day {next(days)}", "label": (number + flip) % 2}
        | {"platform": site, "split": split, "target": text}
        for flip, site in enumerate("AB")
        for split in ("Train", "dev ", "test")
        for number, text in enumerate(["They hate it", "We have a table"] * 20)
    )


@pytest.mark.parametrize("catch", [True, False])
@pytest.mark.slow
def test_the_grid_takes_any_table(two_sites, catch):
    leak = two_sites[two_sites["split"] == "test"].iloc[[-1]].assign(platform="A", split="train")
    classifier = CCLClassifier("catch", batch_size=8) if catch else PosEmoClassifier()
    results = cross_platform(classifier, pd.concat([two_sites, leak]), [0, 1], method="mine")
    assert len(results) == 8 and results.groupby("train")["leaked"].max().tolist() == [1, 0]
    means = home_and_away(results).groupby("test")["macro_f1"].agg(list)
    assert means[HOME] + means[AWAY] == pytest.approx([100, 100, 0, 0], abs=5)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda table: table.drop(columns="platform"), "lacks .'platform'"),
        (lambda table: table.replace("test", "eval"), "got .'eval'"),
        (lambda table: table.query("split != 'test'"), "no test rows"),
        (lambda table: table.replace("B", None), "120 empty cells"),
    ],
)
def test_a_bad_table_gets_its_cause(two_sites, spoil, cause):
    with pytest.raises(ValueError, match=cause):
        cross_platform(PosEmoClassifier(), spoil(two_sites))


def test_the_published_grid_has_the_means_that_the_book_quotes():
    means = published_grid().query("train != test").groupby("method")["macro_f1"].mean()
    assert means[["CATCH", "PEACE"]].tolist() == pytest.approx([66.4, 62.2], abs=0.051)


@pytest.mark.parametrize(
    ("train", "method"),
    [
        ("practice", 'method = "pos_emo"'),
        ("none", 'method = "zero_shot"\nmethod_options = {model = "google/flan-t5-small"}'),
    ],
)
def test_a_study_records_a_baseline(tiny_bert, tmp_path, train, method):
    head = f'train = "{train}"\ntest = "practice"\nseeds = 0\ntest_sample = 16\n'
    assert (
        main(["study", write_study(tmp_path, tiny_bert, method, head), "--out", str(tmp_path)]) == 0
    )
    [row] = recorded("mine", yours=tmp_path).to_dict("records")
    assert row["method"] in ("POS+EMO", "zero-shot") and row["encoder"] != tiny_bert
    assert pd.isna(row["dev_macro_f1"]) == (train == "none")


@pytest.mark.corpora("sentences")
def test_a_map_is_recorded_with_as_many_posts_of_each_label(tiny_bert, tmp_path):
    head = 'train = "practice"\ntest = ["practice", "sentences"]\nseeds = 0\ntest_sample = 60\n'
    study = write_study(tmp_path, tiny_bert, "epochs = 1", head + "maps = true\n")
    assert main(["study", study, "--out", str(tmp_path)]) == 0
    [record] = load_records("mine", tmp_path)
    points = map_of(record)
    assert points.groupby(["corpus", "label"]).size().tolist() == [len(points) // 4] * 4
    assert record["map"]["corpus_probe"] > 80
    # The encoder knows only the practice corpus's words, so the two corpora must lie apart.
    centres = points.groupby("corpus")[["x", "y"]].mean()
    assert centres.diff().abs().max(axis=None) > 50


def test_a_platform_that_cannot_be_had_does_not_stop_the_others(published_files):
    shutil.rmtree(published_files / "reddit")
    with pytest.warns(UserWarning, match="test posts of reddit were not removed"):
        assert len(load_tables("gab")["train"])
    with pytest.raises(CorpusError, match="for reddit"):
        load_tables("reddit")
