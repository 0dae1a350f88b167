"""The graded assignments, taken through nbgrader as book/assignments.md describes."""

import copy
import csv
import os
import random
import shutil
import subprocess
import symtable
import sys
import sysconfig
from pathlib import Path
from textwrap import dedent, indent

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from ccl_lib.course import marking

Gradebook = pytest.importorskip("nbgrader.api").Gradebook

COURSE = Path(__file__).parents[2] / "assignments"
NAMES = sorted(path.name for path in (COURSE / "source").iterdir())
STUB = "    # YOUR CODE HERE\n    raise NotImplementedError()"

# The body of each function, by its cell's id. None is written as the source's solution is.
RIGHT = {
    "log_odds_ratio": """
        print("A warning must not cost points.", file=sys.stderr)
        a, b, c, d = (
            0.5 + sum((has_word == word) & (labels == y)) for word in (True, False) for y in (1, 0)
        )
        return [np.log(a / b) - np.log(c / d), (1 / a + 1 / b + 1 / c + 1 / d) ** 0.5]
    """,
    "fading": """
        def z(word):
            a = log_odds_ratio(contains(home["text"], word), home["label"].to_numpy())
            b = log_odds_ratio(contains(away["text"], word), away["label"].to_numpy())
            return (a[0] - b[0]) / (a[1] ** 2 + b[1] ** 2) ** 0.5
        return pd.Series(map(z, words), index=words).sort_values()
    """,
    "group_table": """
        means = pd.Series(100.0 * (labels == predictions)).groupby([labels, cue]).mean()
        return means.unstack().reindex(index=[0, 1], columns=[0, 1]).to_numpy()
    """,
    "forecast": """
        (a, b), (c, d) = table
        return (1 - positive) * (b + strength * (a - b)) + positive * (c + strength * (d - c))
    """,
    "swap": r"""
        parts = re.split(r"(\W+)", text)
        return "".join(pair[1 - pair.index(part)] if part in pair else part for part in parts)
    """,
    "flip_rate": """
        same = model.predict([swap(text, pair) for text in texts]) == model.predict([*texts])
        return 100 - 100 * same.sum() / len(texts)
    """,
    "balancing_weights": """
        groups = list(zip(labels, cue))
        return np.array([len(groups) / len(set(groups)) / groups.count(one) for one in groups])
    """,
    "hunt": """
        plain = fit(reviews)
        rates = {name: flip_rate(plain, reviews["text"], pair) for name, pair in FIELDS.items()}
        name = pd.Series(rates).idxmax()
        texts = reviews["text"]
        for pair in FIELDS.values():
            texts = [swap(text, pair) for text in texts]
        return name, fit(pd.concat([reviews, reviews.assign(text=texts)]))
    """,
    "mine": """
        label_gap, guide_gap = labels - labels[:, None], guide - guide[:, None]
        return (label_gap == 0) & (guide_gap != 0), (label_gap != 0) & (guide_gap == 0)
    """,
    "pair_loss": """
        anchors = [i for i, yes in enumerate(positives.any(1) & negatives.any(1)) if yes]
        if not anchors:
            return 0 * h.sum()
        z = h / h.norm(dim=1, keepdim=True)
        s = (z @ z.T / temperature)[anchors]
        total = torch.where((positives | negatives)[anchors], s, -1e9).logsumexp(dim=1)
        return (total - (s * positives[anchors]).sum(1) / positives[anchors].sum(1)).mean()
    """,
    "balanced_batches": """
        rng, piles = np.random.default_rng(seed), {}
        for row, group in enumerate(zip(labels.tolist(), guide.tolist())):
            piles.setdefault(group, []).append(row)
        dealt = [np.resize(rng.permutation(pile), (steps, per_group)) for pile in piles.values()]
        return [torch.tensor(rows) for rows in np.hstack(dealt)]
    """,
    "train": """
        network, sgd = start(seed)
        for rows in batches:
            logits, h = network(x[rows])
            loss = F.nll_loss(logits.log_softmax(dim=1), labels[rows])
            if guide is not None and ce_weight != 1:
                pairs = pair_loss(h, *mine(labels[rows], guide[rows]), temperature)
                loss = torch.lerp(pairs, loss, ce_weight)
            loss.backward()
            sgd.step()
            sgd.zero_grad()
        return network
    """,
    "paired_gain": """
        first, second = (scores[scores["method"] == name] for name in (method, baseline))
        pairs = first.merge(second, on="seed")
        gains = pairs["score_x"] - pairs["score_y"]
        return gains.mean(), *stats.t.interval(0.95, len(gains) - 1, gains.mean(), gains.sem())
    """,
    "verdict": """
        applies = [max(-low, high) < margin, low > 0, high < 0, True]
        return ["negligible", "better", "worse", "undecided"][applies.index(True)]
    """,
    "triplet": """
        def distance(a, b):
            return 1 - F.cosine_similarity(a, b)
        return F.triplet_margin_with_distance_loss(
            anchors, positives, negatives, distance_function=distance, margin=margin
        )
    """,
    "info_nce": """
        pool = torch.vstack([positives] + ([] if negatives is None else [negatives]))
        s = F.cosine_similarity(queries[:, None], pool, dim=2) / temperature
        return -s.log_softmax(dim=1).diagonal().mean()
    """,
    "drop_words": """
        view = counts * torch.bernoulli(torch.full_like(counts, 1 - rate), generator=generator)
        empty = view.sum(dim=1) == 0
        view[empty] = counts[empty]
        return view
    """,
    "reciprocal_rank": """
        scores = []
        for query, label in zip(queries, query_labels):
            s, right = F.cosine_similarity(query[None], pool), pool_labels == label
            scores.append(1 / (1 + int((s > s[right].max()).sum())) if right.any() else 0)
        return np.mean(scores)
    """,
    "geometry": """
        s = F.cosine_similarity(first[:, None], first, dim=2)[~torch.eye(len(first)).bool()]
        together = F.cosine_similarity(first, second).mean()
        return float(2 - 2 * together), float((4 * s - 4).exp().mean().log())
    """,
    "mine_after": """
        order = F.cosine_similarity(queries[:, None], pool, dim=2).argsort(descending=True)
        return torch.stack([row[row != i][skip] for i, row in enumerate(order)])
    """,
    "train_encoder": """
        matrix, adam = start(seed)
        for rows in batches:
            extra = [] if negatives is None else [negatives[rows] @ matrix]
            info_nce(queries[rows] @ matrix, positives[rows] @ matrix, 0.2, *extra).backward()
            adam.step()
            adam.zero_grad()
        return matrix.detach()
    """,
}

WRONG = {
    # Loses a row or a column that is empty.
    "log_odds_ratio": """
        (d, c), (b, a) = pd.crosstab(has_word, labels).to_numpy() + 0.5
        return np.log(a * d / (b * c)), (1 / a + 1 / b + 1 / c + 1 / d) ** 0.5
    """,
    # Loses the sign.
    "fading": RIGHT["fading"].replace("sort_values()", "abs()"),
    # Right, but it is the library's work.
    "group_table": """
        from ccl_lib.analysis.metrics import group_accuracies
        table = np.full((2, 2), np.nan)
        for row in group_accuracies(labels, predictions, cue):
            table[row["label"], row["group"]] = row["accuracy"]
        return table
    """,
    # Assumes equal classes.
    "forecast": RIGHT["forecast"].replace("positive", "0.5"),
    # Matches within words.
    "swap": "return pair[1].join(part.replace(pair[1], pair[0]) for part in text.split(pair[0]))",
    # Copies the visible tests' answers.
    "flip_rate": "return 75 if 'cash' in pair else 0",
    # Assumes four groups.
    "balancing_weights": RIGHT["balancing_weights"].replace("len(set(groups))", "4"),
    # Solves only the case that is shown.
    "hunt": """
        cue = contains(reviews["text"], "evening")
        return "time", fit(reviews, balancing_weights(reviews["label"].to_numpy(), cue))
    """,
    # Takes every other label as a negative.
    "mine": RIGHT["mine"].replace("(label_gap != 0) & (guide_gap == 0)", "label_gap != 0"),
    # The library's work again.
    "pair_loss": """
        from ccl_lib import contrastive_loss
        counted = positives & negatives.any(dim=1, keepdim=True)
        return contrastive_loss(h, counted, temperature, negative_weights=negatives + 1e-30)
    """,
    # Ignores the seed.
    "balanced_batches": RIGHT["balanced_batches"].replace("default_rng(seed)", "default_rng(0)"),
    # Puts lambda on the wrong term.
    "train": RIGHT["train"].replace("lerp(pairs, loss,", "lerp(loss, pairs,"),
    # Pairs by position.
    "paired_gain": RIGHT["paired_gain"].replace(
        'first.merge(second, on="seed")',
        'first.reset_index().join(second.reset_index(), lsuffix="_x", rsuffix="_y")',
    ),
    # Never says "negligible".
    "verdict": RIGHT["verdict"].replace("max(-low, high) < margin", "False"),
    # Has no hinge.
    "triplet": """
        cosine = F.cosine_similarity
        return (cosine(anchors, negatives) - cosine(anchors, positives) + margin).mean()
    """,
    # Cuts the gradient to the candidates.
    "info_nce": RIGHT["info_nce"].replace("pool, dim=2", "pool.detach(), dim=2"),
    # Can leave a text empty.
    "drop_words": RIGHT["drop_words"].replace("view[empty] = counts[empty]", ""),
    # Gives a query with no right answer full marks.
    "reciprocal_rank": RIGHT["reciprocal_rank"].replace("else 0", "else 1"),
    # Pairs each row with itself too.
    "geometry": RIGHT["geometry"].replace("[~torch.eye(len(first)).bool()]", ""),
    # Skips nothing.
    "mine_after": RIGHT["mine_after"].replace("[skip]", "[0]"),
    # Never clears the gradients.
    "train_encoder": RIGHT["train_encoder"].replace("adam.zero_grad()", ""),
}
EARNED_BY_WRONG = {
    "shortcut_hunt": {
        "ratio_value": 5,
        "forecast_even": 5,
        "swap_both_ways": 4,
        "weights_value": 5,
    },
    "hard_pairs": {
        "mine_positives": 5,
        "batches_balanced": 5,
        "batches_odd_groups": 5,
        "train_plain": 5,
        "gain_value": 5,
    },
    "search_engine": {
        "triplet_violated": 5,
        "nce_in_batch": 5,
        "nce_negatives": 5,
        "drop_rate": 5,
        "rank_value": 5,
        "geometry_alignment": 5,
        "mine_nearest": 5,
    },
}


def nbgrader(course, *arguments):
    # These two keep the developer's own settings for Jupyter out of it.
    private = {name: str(course / name) for name in ("JUPYTER_CONFIG_DIR", "IPYTHONDIR")}
    # nbgrader calls `alembic` by name, and `make test` does not activate its environment.
    private["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-m", "nbgrader", *arguments],
        cwd=course,
        env=os.environ | private,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def read(course, stage, name):
    return nbformat.read(course / stage / name / f"{name}.ipynb", 4)


def marked(notebook, role):
    return [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get(role)]


def global_names(source):
    symbols = symtable.symtable(source, "cell", "exec").get_symbols()
    return {one.get_name() for one in symbols if one.is_assigned() or one.is_imported()}


def edit_carelessly(notebook):
    """Every edit that should cost nothing, spread over the answers of one notebook."""
    cells = notebook.cells
    answers = [cell for cell in marked(notebook, "solution") if cell.source.startswith("def ")]
    tests = [cell for cell in marked(notebook, "grade") if cell.cell_type == "code"]
    written = [cell for cell in marked(notebook, "grade") if cell.cell_type == "markdown"]
    copied, as_text, typed_anew, moved, helped, *_ = answers

    def insert_after(cell, new):
        cells.insert(cells.index(cell) + 1, new)

    for number, cell in enumerate([copied, tests[0], written[0]]):
        insert_after(cell, nbformat.from_dict({**copy.deepcopy(cell), "id": f"copy-{number}"}))
    stub = new_code_cell(copied.source.partition('"""\n')[0] + f'"""\n{STUB}')
    insert_after(copied, stub)
    cells[cells.index(as_text)] = new_markdown_cell(as_text.source, metadata=as_text.metadata)
    cells[cells.index(typed_anew)] = new_code_cell(typed_anew.source)
    cells.append(cells.pop(cells.index(moved)))
    cells.insert(0, cells.pop(cells.index(tests[-1])))
    cells.remove(tests[1]), cells.remove(written[1])
    tests[2].metadata, tests[2].id = {}, "bare"
    cells.append(new_code_cell("def a_late_helper():\n    return math.pi"))
    helped.source = helped.source.replace('"""\n', '"""\n    a_late_helper()\n', 1)
    next(cell for cell in cells if cell.id == "set_up").source += "\nimport math"
    cells.append(new_code_cell("this is not Python"))

    # Helpers have the names of the tests' variables, and of functions that the tests call.
    names = "counts, found, expected, own_work, collect, by_hand, example_batch, close"
    cells.insert(cells.index(copied), new_code_cell(f"{names} = [lambda: 0] * 8"))
    for cell in [cell for cell in cells if cell.source == copied.source]:
        cell.source = cell.source.replace('"""\n', '"""\n    counts(), found(), expected()\n', 1)


def submit(course, name, student, bodies):
    notebook = read(course, "release", name)
    for cell in marked(notebook, "solution"):
        if bodies and cell.cell_type == "markdown":
            cell.source = "An answer, for the marker to read."
        elif cell.id in bodies:
            cell.source = cell.source.replace(STUB, indent(dedent(bodies[cell.id]), "    "))
    if student == "wrong":  # It also empties one test that it would fail, and deletes another.
        *_, emptied, deleted = (
            cell
            for cell in marked(notebook, "grade")
            if cell.cell_type == "code" and cell.id not in EARNED_BY_WRONG[name]
        )
        emptied.source = "pass"
        notebook.cells.remove(deleted)
    if student == "careless":
        edit_carelessly(notebook)
    folder = course / "submitted" / student / name
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / f"{name}.ipynb")


@pytest.fixture(scope="module", params=NAMES)
def released(request, tmp_path_factory):
    course, name = tmp_path_factory.mktemp("course"), request.param
    shutil.copy(COURSE / "nbgrader_config.py", course)
    shutil.copytree(COURSE / "source", course / "source")
    nbgrader(course, "generate_assignment", name)
    return course, name


@pytest.mark.parametrize("name", NAMES)
def test_the_source_stores_no_output(name):
    assert not any(cell.get("outputs") for cell in read(COURSE, "source", name).cells)


@pytest.mark.parametrize("name", NAMES)
def test_a_test_keeps_its_names_to_itself(name):
    tests = [
        one for one in marked(read(COURSE, "source", name), "grade") if one.cell_type == "code"
    ]
    assert all(global_names(test.source) == {"_test"} for test in tests) and len(tests) > 10


@pytest.mark.parametrize("name", NAMES)
def test_every_test_is_run_once_whatever_is_handed_in(name):
    source, choose = read(COURSE, "source", name), random.Random(0)
    for size in (0, 5, 30, 80):
        cells = copy.deepcopy(choose.choices(source.cells, k=size))
        for cell in cells[::3]:
            cell.update(metadata={}, id="other")
        rebuilt = nbformat.v4.new_notebook(cells=marking.cells_to_mark(cells, source.cells))
        found, wanted = (
            sorted(cell.metadata.nbgrader.grade_id for cell in marked(one, "grade"))
            for one in (rebuilt, source)
        )
        assert found == wanted


def test_a_later_experiment_does_not_replace_the_answer_that_was_tested():
    source = read(COURSE, "source", "hard_pairs").cells
    cells = marking.cells_to_mark([*source, new_code_cell("mine = 'an experiment'")], source)
    order = [cell.id for cell in cells]
    assert order.index("mine_negatives") < order.index(f"student-{len(source)}")


@pytest.mark.slow
def test_the_release_holds_no_solution_hidden_test_or_marking_note(released):
    course, name = released
    source, release = (read(course, stage, name).cells for stage in ("source", "release"))
    secrets = 0
    for before, after in zip(source, release, strict=True):
        shown, begin, secret = before.source.partition("# BEGIN ")
        if "Marking notes" in before.source:
            assert after.source == "YOUR ANSWER HERE"
        elif begin:
            stub = STUB.split() if secret.startswith("SOLUTION") else ["_test()"]
            assert after.source.split() == shown.split() + stub
            secrets += 1
        else:
            assert not before.metadata.get("nbgrader", {}).get("solution")
    assert secrets >= 20


@pytest.mark.slow
def test_each_submission_gets_exactly_its_points(released):
    course, name = released
    for student, bodies in {
        "right": RIGHT,
        "careless": RIGHT,
        "wrong": WRONG,
        "untouched": {},
    }.items():
        submit(course, name, student, bodies)
    shutil.copytree(course / "source" / name, course / "submitted" / "solutions" / name)
    nbgrader(course, "autograde", name)

    graded = marked(read(course, "source", name), "grade")
    points = {cell.id: cell.metadata.nbgrader.points for cell in graded if cell.cell_type == "code"}
    expected = {
        "solutions": points,
        "right": points,
        "careless": points,
        "wrong": EARNED_BY_WRONG[name],
        "untouched": {},
    }
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        for student, earned in expected.items():
            grades = gradebook.find_submission_notebook(name, name, student).grades
            assert {grade.name: grade.score for grade in grades if grade.score} == earned

        grades = gradebook.find_submission_notebook(name, name, "careless").grades
        assert sum(grade.needs_manual_grade for grade in grades) == 2

        grades = gradebook.find_submission_notebook(name, name, "right").grades
        written = [grade for grade in grades if grade.name not in points]
        assert [grade.needs_manual_grade for grade in written] == [True, True]
        for grade in written:
            grade.manual_score = 7
        gradebook.db.commit()

    nbgrader(course, "generate_feedback", name, "--student", "careless")
    nbgrader(course, "export")
    with (course / "grades.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert {float(row["max_score"]) for row in rows} == {100}
    assert {row["student_id"]: float(row["score"]) for row in rows} == {
        "solutions": 80,
        "right": 80 + 2 * 7,
        "careless": 80,
        "wrong": sum(EARNED_BY_WRONG[name].values()),
        "untouched": 0,
    }
