"""Which runs count as seeds of one recipe."""

from ccl_lib.studies.records import recipes


def recipes_of(*runs):
    return recipes(
        [
            {"train": "ihc", "method": "ce", "seed": seed, "options": {}}
            | {"settings": {"batch_size": batch_size, "precision": precision}}
            for seed, batch_size, precision in runs
        ]
    )


def test_a_study_shared_between_two_machines_keeps_its_seeds_together():
    runs = [(0, 8, "float32"), (0, 32, "bfloat16"), (1, 8, "bfloat16"), (1, 32, "bfloat16")]
    assert recipes_of(*runs) == ["ce batch_size=8", "ce batch_size=32"] * 2


def test_precision_that_is_swept_makes_two_recipes():
    runs = [(0, 8, "float32"), (0, 8, "bfloat16")]
    assert recipes_of(*runs) == ['ce precision="float32"', 'ce precision="bfloat16"']
