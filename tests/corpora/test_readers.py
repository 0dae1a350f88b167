"""The readers, on the real files where they are present and on small harmless ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccl_lib import load_corpus
from ccl_lib.corpora import NOTE_FILE, CorpusError, load_tables, provenance
from ccl_lib.corpora.practice import OPENINGS, plant_shortcut


def sizes(name):
    return {
        split: (len(rows), int(rows["label"].sum())) for split, rows in load_tables(name).items()
    }


@pytest.mark.corpora("ihc")
def test_ihc_has_the_published_split():
    assert sizes("ihc") == {"train": (11199, 3280), "dev": (3733, 1108), "test": (3734, 1072)}
    corpus = load_corpus("ihc")
    first_ids = [corpus[split][0]["id"] for split in ("train", "dev", "test")]
    assert first_ids == ["945280861712285697", "319485176877047810", "946383752187580416"]
    # Counted, so that a failure prints no post.
    train = corpus["train"].to_pandas()
    assert int((train["implication"].notna() != (train["label"] == 1)).sum()) == 0


@pytest.mark.corpora("sbic", "hatecheck", "sentences", "imdb_pairs")
@pytest.mark.parametrize(
    ("name", "split", "expected"),
    [
        ("sbic", "dev", (4666, 2612)),
        ("sbic", "test", (4691, 2710)),
        ("hatecheck", "test", (3728, 2563)),
        ("imdb_pairs", "test", (976, 488)),
    ],
)
def test_sizes_of_the_official_splits(name, split, expected):
    assert sizes(name)[split] == expected


@pytest.mark.corpora("dynahate")
def test_dynahate_in_either_version():
    posts, hateful = sizes("dynahate")["test"]
    assert 4100 <= posts <= 4124
    assert hateful / posts == pytest.approx(0.55, abs=0.005)


@pytest.mark.corpora("sentences")
def test_sentences_survive_their_quotes_and_never_repeat():
    texts = pd.concat(load_tables("sentences").values())["text"]
    assert len(texts) == texts.nunique() == 2983


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("CCL_DATA_DIR", str(tmp_path))

    def write(path, text):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).with_name(NOTE_FILE).write_text("Made up.")
        (tmp_path / path).write_bytes(text.encode())

    return write


def test_sbic_labels_at_one_half_and_drops_unrated_posts(data):
    rows = 'post,offensiveYN,targetStereotype\nNA,0.5,"[""soup is cold""]"\n007,0.49,[]\nc,,[]\n'
    for split in ("trn", "dev", "tst"):
        data(f"sbic/SBIC.v2.agg.{split}.csv", rows)
    test = load_corpus("sbic")["test"].to_dict()
    assert test == {
        "text": ["NA", "007"],
        "label": [1, 0],
        "implication": ["this post implies that soup is cold", None],
    }


DYNAHATE = (
    "text,label,split,type,target,round\na,hate,train,,,1\nb,nothate,dev,,,1\nc,hate,test,,,1\n"
)


def test_the_newer_dynahate_wins_and_a_stand_in_says_so(data):
    data("dynahate/Dynamically Generated Hate Dataset v0.2.2.csv", DYNAHATE)
    data(f"dynahate/{NOTE_FILE}", "A stand-in,\nfor a test.\n")
    older = provenance("dynahate")
    assert older["note"] == "A stand-in, for a test."
    data("dynahate/Dynamically Generated Hate Dataset v0.2.3.csv", DYNAHATE.replace("c,", "d,"))
    assert load_tables("dynahate")["test"]["text"].tolist() == ["d"]
    assert provenance("dynahate")["checksums"] != older["checksums"]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + DYNAHATE,
        DYNAHATE.replace("\n", "\r\n"),
        DYNAHATE + ",,,,,\n\n",
        DYNAHATE.replace(",hate", ", Hate"),
        DYNAHATE.replace(",", ";"),
        DYNAHATE.replace(",", "\t"),
        DYNAHATE.replace(",", ", "),
        DYNAHATE.replace("text,label", '"Text",LABEL '),
        "My copy, from last year\n\n" + DYNAHATE,
    ],
)
def test_a_file_saved_again_reads_the_same(data, saved):
    data("dynahate/Dynamically Generated Hate Dataset v0.2.3.csv", saved)
    posts = pd.concat(load_tables("dynahate").values())
    assert posts[["text", "label"]].values.tolist() == [["a", 1], ["b", 0], ["c", 1]]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (DYNAHATE.replace("split", "part"), r"lacks the columns \['split'\]"),
        (DYNAHATE.replace("nothate", "maybe"), "first data row 2"),
        (DYNAHATE.splitlines()[0], "has no rows"),
        ("", "cannot be read"),
    ],
)
def test_an_altered_file_gets_its_cause(data, saved, cause):
    data("dynahate/Dynamically Generated Hate Dataset v0.2.3.csv", saved)
    with pytest.raises(CorpusError, match=cause):
        load_tables("dynahate")


def test_ihc_keeps_one_row_of_a_post_with_several_annotations(data):
    files = {
        "stg1": "ID\n1\n2\n3\n4\n5\n6\n",
        "stg1_posts": "post\tclass\nold\timplicit_hate\n"
        + "x\tnot_hate\n" * 4
        + "y\texplicit_hate\n",
        "stg2": "ID\timplicit_class\n1\tirony\n",
        "stg3": "ID\n1\n1\n1\n",
        "stg3_posts": "post\ttarget\timplied_statement\nnew\t\tno\nnew\tt\tfirst\nnew\tt\tsecond\n",
    }
    for name, text in files.items():
        data(f"ihc/implicit_hate_v1_{name}.tsv", text)
    with pytest.warns(UserWarning, match="will not match the book"):
        posts = pd.concat(load_tables("ihc").values())
    assert len(posts) == 5
    assert posts.query("label == 1")[["text", "implication"]].values.tolist() == [["new", "first"]]


def test_an_unknown_corpus_lists_the_known():
    with pytest.raises(ValueError, match="ihc, sbic, dynahate"):
        load_corpus("IHC2")


def test_practice_is_seeded_shifted_and_has_no_leak():
    tables = load_tables("practice", strength=0.9)
    assert tables["train"].equals(load_tables("practice", strength=0.9)["train"])
    assert not tables["train"].equals(load_tables("practice", strength=0.9, seed=1)["train"])
    assert [table["agrees"].mean() for table in tables.values()] == [0.9, 0.9, 0.5]
    assert pd.concat(tables.values())["text"].str[len(OPENINGS[0]) :].is_unique


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(0, 1), min_size=1, max_size=40), st.floats(0, 1))
def test_a_planted_shortcut_has_its_strength_in_each_class(labels, strength):
    table = plant_shortcut(["soup"] * len(labels), labels, strength)
    for label, rows in table.groupby("label"):
        assert rows["text"].str.startswith(OPENINGS[label]).sum() == round(strength * len(rows))


@pytest.mark.parametrize("seed", range(3))
def test_counterexamples_of_sorted_labels_are_spread_over_the_first_epoch(seed):
    table = plant_shortcut(["soup"] * 2000, np.arange(2000) // 1000, 0.9, seed)
    first_epoch = np.random.default_rng([seed, 0]).permutation(2000)  # as training draws it
    table["place"] = first_epoch.argsort() / 2000
    places = table[~table["agrees"]].groupby("label")["place"].mean()
    assert places.tolist() == pytest.approx([0.5, 0.5], abs=0.1)
