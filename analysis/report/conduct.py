"""The methods on raters: who took part, how they were prepared and assigned, and the blind."""

from collections.abc import Iterator

from analysis.report.data import RESPONSE, Dataset, StudyRecord
from analysis.report.flow import Fates
from analysis.report.phrases import was
from ratings.assigning.planner.routing import specialty_keys
from studies.protocol import Protocol
from studies.words import counted

ORDERS = {
    "by_case": "with the responses to one case together",
    "spread": "with the responses to one case kept apart",
}
AFTER_RATING = {
    "declined": "Raters declined {responses} as outside their expertise.",
    "by_key_holders": "People who knew which system wrote which response gave {ratings}.",
    "corrected": "Later corrections replaced {ratings}, and the last version counts.",
    "uncounted": "The record keeps, and the analysis leaves out, {ratings} that came late, "
    "had been withdrawn, proved not to be needed or concerned an excluded response.",
}


def paragraphs(fates: Fates) -> list[Iterator[str]]:
    """Each as its sentences."""
    dataset, record = fates.dataset, fates.dataset.record
    if not (fates.responses["ratings"] > 0).any():
        return []
    if not record:
        return [_given(fates)]
    here = [_preparation(dataset.protocol, record), _assignment(dataset, record)]
    return [_given(fates), *(here if record.counts.get("rated_here") else []), _afterwards(record)]


def _period(start: str, end: str) -> str:
    return f"on {start}" if start == end else f"from {start} to {end}"


def _tallies(record: StudyRecord, sentences: dict[str, str]) -> Iterator[str]:
    for key, sentence in sentences.items():
        if n := record.counts.get(key):
            nouns = {f"{noun}s": counted(n, noun) for noun in ("rater", "rating", "response")}
            yield sentence.format(**nouns)


def _given(fates: Fates) -> Iterator[str]:
    dataset, record = fates.dataset, fates.dataset.record
    each = fates.responses.loc[fates.responses["ratings"] > 0, "ratings"]
    spread = f"{each.min()}" if each.min() == each.max() else f"{each.min()} to {each.max()}"
    if not fates.only_pairs(dataset):
        yield (
            f"{counted(dataset.rated['rater'].nunique(), 'rater')} gave "
            f"{counted(each.sum(), 'rating')}, {spread} for each rated response."
        )
    if len(compared := dataset.compared):
        raters = counted(compared["rater"].nunique(), "rater")
        yield f"{raters} made {counted(len(compared), 'side-by-side comparison')}."
    if sampled := (dataset.cases["sampled"] == "yes").sum():
        drawn = counted((dataset.cases["sampled"] != "").sum(), "case")
        how = "drawn with the study's seed" if record else "as the analyst declared"
        yield f"Clinicians were given a random sample of {sampled:,} of {drawn}, {how}."
    if record:
        yield from _team(record)


def _team(record: StudyRecord) -> Iterator[str]:
    counts = record.counts
    if imported := counts.get("imported"):
        yield (
            f"{counted(imported, 'rating')} {was(imported)} made elsewhere and imported; the "
            "record does not show how that work was assigned or whether it was blinded."
        )
    if enrolled := counts.get("enrolled"):
        idle, left = counts["gave_none"], counts["left"]
        gave = f"{idle:,} gave no rating that could be analysed" if idle else "all gave ratings"
        yield (
            f"Of {counted(enrolled, 'rater')} enrolled in ClinEval, {gave}, and {left or 'none'} "
            f"withdrew or {was(left or 1)} removed after rating."
        )
    if (hours := counts.get("seconds", 0) / 3600) >= 0.1:
        yield f"Raters spent {hours:,.1f} active hours on the work."


def _preparation(protocol: Protocol, record: StudyRecord) -> Iterator[str]:
    counts, rules = record.counts, protocol.onboarding
    sentences = {
        "consented": "Consent was recorded for {raters}.",
        "declared": "Interests were declared by {raters}.",
    }
    if examples := counts.get("examples"):
        shown = counted(examples, "scored example")
        sentences["saw_examples"] = f"Before they began, {{raters}} read {shown}."
    yield from _tallies(record, sentences)
    if items := counts.get("training_items"):
        yield f"Training had {counted(items, 'response')} to score against a reference."
        within = f" to within {counted(rules.training_tolerance, 'point')}, and exactly on harm"
        if rules.pass_mark:
            yield (
                f"To pass, {rules.pass_mark}% of scores had to match"
                f"{within * bool(rules.training_tolerance)}, in at most "
                f"{counted(rules.training_attempts, 'try', 'tries')}."
            )
    outcomes = {
        "trained": f"Training was {'passed' if rules.pass_mark else 'completed'} by {{raters}}.",
        "retrained": "More than one try was needed by {raters}.",
        "waived": "A coordinator let {raters} begin without passing.",
    }
    yield from _tallies(record, outcomes)


def _assignment(dataset: Dataset, record: StudyRecord) -> Iterator[str]:
    protocol, n = dataset.protocol, record.counts["rated_here"]
    design = protocol.design
    when = _period(record.dates["first_rating"], record.dates["last_rating"])
    what = counted(n, "rating") if dataset.compared.empty else f"{n:,} of these"
    yield (
        f"{what} {was(n)} made in ClinEval {when}, on pages that showed neither "
        "the system nor another rater's scores."
    )
    yield f"Each rater had their own seeded random order, {ORDERS[design.order]}."
    if again := len(dataset.retests.drop_duplicates([*RESPONSE, "rater"])):
        yield f"Without being told, raters also repeated {counted(again, 'rating')}, as a retest."
    if protocol.preferences:
        most = design.pairs_per_case
        which = f"Up to {counted(most, 'pair')} of" if most else "All pairs of"
        yield (
            f"{which} a case's responses were given out, balanced over the pairs of systems and "
            "over left and right."
        )
    if design.routing == "specialty":
        yield from routing(dataset)
    if design.due_days:
        moved = ", after which overdue work could go to another rater" * design.reassign_overdue
        yield f"Raters had {counted(design.due_days, 'day')}{moved}."
    if not design.own_cases:
        yield "The protocol barred raters from cases recorded as their own."
    if design.show_reference:
        yield "Raters saw a case's reference answer where it had one."
    if record.citations_hidden:
        yield "Citations, with their markers and reference lists, were hidden from raters."


def routing(dataset: Dataset) -> Iterator[str]:
    yield (
        "The protocol routed cases to raters by specialty. When no specialist was free, a "
        "physician recorded as a generalist for the case's age group could stand in."
    )
    if dataset.protocol.design.pharmacists:
        yield "A pharmacist could join a physician on a medication question."
    if "specialty" not in dataset.metadata:
        return
    cases = dataset.cases.loc[dataset.cases["specialty"] != "", ["case", "specialty"]]
    rated = dataset.rated[["case", "rater"]].merge(cases)
    rated = rated.merge(dataset.raters, on="rater", suffixes=("", "_of_rater"))
    kinds = rated.value_counts(["specialty", "specialty_of_rater", "profession"]).reset_index()
    specialists = pharmacists = 0
    for wanted, held, profession, n in kinds.itertuples(index=False):
        if profession == "pharmacist":
            pharmacists += n
        elif specialty_keys(wanted.split("; ")) & specialty_keys(held.split("; ")):
            specialists += n
    if len(rated):
        yield (
            f"Of {counted(len(rated), 'rating')} of cases with a specialty, {specialists:,} came "
            f"from raters of that specialty, {pharmacists:,} from pharmacists and "
            f"{len(rated) - specialists - pharmacists:,} from others."
        )


def _afterwards(record: StudyRecord) -> Iterator[str]:
    yield from _tallies(record, AFTER_RATING)
    if "unblinded" in record.dates:
        yield f"The study was unblinded on {record.dates['unblinded']}."
