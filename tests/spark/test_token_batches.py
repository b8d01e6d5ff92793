from notestat.spark.stages.sentence_sample import mark_sample
from notestat.spark.stages.token_batches import add_up_counts, count_unmatched_exclusions, tokenize_notes
from notestat.spark.transfer import parquet
from notestat.store.location import Location
from notestat.store.stages import Stage
from notestat.text.anchors import Anchor
from notestat.text.reading import TextChoice
from notestat.text.shares import Rates
from notestat.text.tokenizer import TokenRules


def test_entries_that_match_no_word_are_counted_over_all_stages(spark, tmp_path):
    rules = TokenRules("paper").excluding(["Quorvax", "Ann Zed", "Nobody", "42"])

    def stage_of(name, *texts):
        notes = spark.createDataFrame([("p", text) for text in texts], "patient_id string, text string")
        folder = Location.parse(tmp_path / name)
        marked = mark_sample(notes.selectExpr("text", "'p' as patient_id", "0 as group"), [Rates()])
        parquet.write(tokenize_notes(marked, rules, Anchor.parse(["fever"], rules), TextChoice()), folder, packed=True)
        return Stage(folder, name, {})

    train = stage_of("train", "<p>Dr.Quorvax: fever</p>", None, "the")
    test = stage_of("test", "Zed coughs")

    assert count_unmatched_exclusions([train], rules) == 3
    assert count_unmatched_exclusions([train, test], rules) == 2
    counts, anchor_hits = add_up_counts(train)
    assert +counts == {"notes": 3, "empty": 1, "no_words": 1, "markup": 1, "tokens": 1}
    assert anchor_hits == {0: 1}
