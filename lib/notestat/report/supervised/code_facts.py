"""The sentences that a reader of `code`'s results needs beside the counts."""

from notestat.errors import plural
from notestat.report.supervised.findings import TaskEvaluation, split_fact, training_facts
from notestat.report.supervised.records import AppliedCoderRecord, CodingRecord, CodingTask, TestLabels
from notestat.report.text import exclusions_in_words

_DENIED_WORDS = "Words that are negated, uncertain, hypothetical or of the family"
_DENIAL_FACTS = {
    "drop": f"{_DENIED_WORDS} add nothing to a code.",
    "limit": f"{_DENIED_WORDS} add at most 1 to a code's log odds.",
    "keep": f'{_DENIED_WORDS} count like any others, so "no pneumonia" can get that code.',
}
_SPLIT_FACTS = {
    "drawn": [],
    "fixed": ["That is the split that was given."],
    "fixed_test": ["The test set was given, and an eighth of the training patients were drawn for validation."],
}


def coding_facts(record: CodingRecord) -> list[str]:
    task = record["task"]
    facts = [split_fact(record, f"{task['unit']}s"), *_SPLIT_FACTS[task.get("split_source", "drawn")]]
    facts += _code_facts(task, record["settings"]["min_patients"])
    # A folder of format 1 has no metric of all labels.
    facts += _label_facts(
        task["test_labels"], is_closed=bool(record["settings"]["top_codes"]) or "band_edges" not in task
    )
    facts += _truncation_facts(record["cut"])
    if record["wordless"]:
        wordless = plural(record["wordless"], "record has", "records have")
        facts.append(f"{wordless} no word of the vocabulary; they stay in.")
    return facts + training_facts(record) + _validation_facts(task)


def applied_headline(record: AppliedCoderRecord, evaluation: TaskEvaluation | None) -> str:
    applied = record["applied"]
    records = plural(record["counts"]["records"]["used"], applied["unit"], f"{applied['unit']}s")
    assigned = f"{applied['method']} assigned {plural(applied['assigned'], 'code', 'codes')} to {records}"
    if evaluation is None:
        return f"{assigned}."
    return f"{assigned}, with a micro F1 of {evaluation.metric(evaluation.method, 'micro_f1')['value']:.3f}."


def applied_facts(record: AppliedCoderRecord) -> list[str]:
    facts = _truncation_facts(record["cut"])
    if rule := record["applied"].get("denied_words"):
        facts.append(_DENIAL_FACTS[rule])
    evaluated = record.get("evaluated")
    if evaluated is None:
        return facts
    records = evaluated["records"]
    unit = record["applied"]["unit"]
    fact = f"The saved model was evaluated as it is, on {plural(records['used'], unit, f'{unit}s')}"
    left_out = exclusions_in_words(records["left_out"])
    facts.append(f"{fact}, and not on {left_out}." if left_out else f"{fact}.")
    facts.append(f"{evaluated['codes_in_test']:,} of its {evaluated['codes']:,} codes occur there.")
    return facts + _label_facts(evaluated["test_labels"], is_closed=evaluated["is_closed"])


def band_names(edges: list[int] | None) -> dict[str, str]:
    """Each band of codes, as its range of training patients."""
    if edges is None:
        return {}
    min_uncommon, min_common = edges
    return {
        "common": f"{min_common:,} or more",
        "uncommon": f"{min_uncommon:,} to {min_common - 1:,}",
        "rare": f"1 to {min_uncommon - 1:,}",
        "unseen": "not learnt",
    }


def _truncation_facts(n_cut: int) -> list[str]:
    if not n_cut:
        return []
    return [f"{plural(n_cut, 'record was', 'records were')} cut to --max-tokens."]


def _code_facts(task: CodingTask, min_patients: int) -> list[str]:
    facts = []
    cut = task.get("categories")
    if cut:
        facts.append(
            "The codes were read as ICD diagnosis codes, and cut to their categories: "
            f"{plural(cut['codes'], 'distinct code', 'distinct codes')} became "
            f"{plural(cut['categories'], 'category', 'categories')}. --whole-codes keeps them whole."
        )
    facts.append(
        f"{task['codes']:,} codes were learnt, from {task['words']:,} words; "
        f"{task['codes_in_test']:,} are in the test set."
    )
    if task.get("procedures"):
        facts.append(
            f"{plural(task['procedures'], 'is a procedure', 'are procedures')}, kept whole, with proc: in front."
        )
    if task.get("rare_codes"):
        facts.append(
            f"{plural(task['rare_codes'], 'code is', 'codes are')} of fewer than {min_patients:,} training patients. "
            "model/ and codes.parquet name every code, with no small count; --top-codes drops the rare ones."
        )
    described = task.get("described")
    if described:
        facts.append(f"{described['learnt']:,} of the learnt codes have a description.")
    if described and described["others"]:
        facts.append(
            f"{plural(described['others'], 'further code has', 'further codes have')} only a description to go by."
        )
    return facts


def _label_facts(labels: TestLabels, *, is_closed: bool) -> list[str]:
    if not labels["not_learnt"]:
        return []
    n_labels = labels["not_learnt"] + labels["judged"]
    fact = f"{labels['not_learnt']:,} of the test set's {n_labels:,} labels are of codes that were not learnt"
    if is_closed:
        return [f"{fact}, and are not evaluated."]
    return [
        f'{fact}. Mean average precision, R-precision and the F1 of "all labels" count them, as CodiEsp and the MIMIC '
        "benchmarks of all codes do. The other metrics leave them out."
    ]


def _validation_facts(task: CodingTask) -> list[str]:
    facts = []
    shares = task.get("shares")
    if shares:
        facts.append(
            f"The ensemble weighs linear by {shares['linear']:.2f} and {task['network']} by {shares['network']:.2f}."
        )
    denied = task.get("denied_words")
    if denied:
        f1 = denied["validation"]
        facts.append(
            f"{_DENIAL_FACTS[denied['choice']]} Micro F1 in validation is {f1['drop']:.3f} with --denied-words drop, "
            f"{f1['limit']:.3f} with limit and {f1['keep']:.3f} with keep."
        )
        if denied["choice"] == "keep":
            facts.append("--assertions mark lets a model learn what such words mean.")
        elif denied["exempt_codes"]:
            exempt = plural(denied["exempt_codes"], "code that rests", "codes that rest")
            facts.append(f"They count in full for {exempt} on them, as a family history does.")
    return facts
