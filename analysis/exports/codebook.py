"""The tables that can be downloaded, with what each column means. Plain Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from studies.protocol import Dimension, Protocol

Row = Sequence[Any]

TITLES = {
    "ratings": "Ratings, a row for each score",
    "ratings-wide": "Ratings, a row for each rating",
    "final-scores": "Final scores after adjudication",
    "ticks": "Options ticked and criteria met, a row for each",
    "preferences": "Side-by-side preferences",
    "guesses": "Raters' guesses at the source",
    "comments": "Raters' reasons and comments",
    "flags": "Flags of harm and the panel's verdicts",
    "judge-scores": "Scores by model judges",
    "judge-ticks": "Options ticked and criteria met, by model judges",
    "judge-preferences": "Side-by-side preferences of model judges, in both orders",
    "judge-flagged": "Ratings of responses that a judge flagged, outside the random sample",
    "gate-attempts": "Every attempt of a gated system (empty while blinded)",
    "retests": "Second ratings by the same rater",
    "responses": "Responses",
    "cases": "Cases",
    "raters": "Raters",
}
# The full record. The analysis reads none of these.
HISTORY = {
    "all-ratings": "Every rating, preference and Delphi vote, counted or not",
    "assignments": "Who was given what, in which order, and what became of it",
    "resolutions": "Every version of the final scores",
    "delphi-rounds": "Delphi rounds and their deadlines",
    "decisions": "Decisions of consensus meetings",
    "panel-views": "Every view and verdict of the harm panel",
    "problems": "Problems that raters reported",
    "other-judge-scores": "Judges' answers under an earlier rubric, or on excluded responses",
    "judge-replies": "Judges' replies as they came, those that could not be read included",
    "other-guesses": "Guesses at the source of excluded responses (empty while blinded)",
    "training": "Answers given in training",
    "onboarding": "Raters' consent, declarations and training",
    "key": "Which letter was which system (empty until the study is unblinded)",
    "audit": "Audit trail",
}
TITLES |= HISTORY

RESPONSE = {
    "case": "The case's code.",
    "system": "The system's name, or its letter while the study is blinded.",
    "repeat": "Which of the system's responses to this case it is, from 1.",
}
RATER = {"rater": "The rater's code.", "rater_group": "The rater's group."}
RATING = RESPONSE | RATER | {"slot": "The rater's place among this response's raters, from 1."}
SCORE = {
    "dimension": "The dimension's key; its scale is listed at the end of this codebook.",
    "score": "The score, or N/A for not applicable. A question that was not answered has no row.",
    "numeric": "The score again, empty for N/A, so that R and SPSS read it as a number.",
}
JUDGE = {"judge": "The judge's name.", "run": "Its run, from 1."}
TICK = {
    "dimension": "The key of a multiple choice or of the checklist.",
    "item": "The option's number, or the criterion's line in its case's checklist, from 1.",
    "points": "The criterion's points; empty for an option.",
    "ticked": "1 if the option was chosen or the criterion met, and otherwise 0.",
}
PAIR = RESPONSE | {
    "system": "The system whose response came first, on the left. A letter while blinded.",
    "versus": "The system whose response came second, on the right.",
}
PREFERENCE = {
    "dimension": "The key of what they were compared on.",
    "winner": "The system that was preferred, tie, or N/A.",
    "won": "The same as a number: 1 if the first won, 0 if the second did, and 0.5 for a tie.",
}
WHEN = {
    "rated_at": "When it was saved, in UTC. For an imported rating, when it was imported.",
    "time_taken": "Seconds that the rater spent on it, where measured.",
    "protocol_version": "The version of the protocol that was in force.",
}
WORDS = {"words": "Length in words. Each Chinese or Japanese character counts as one."}
EXCLUDED = {"excluded": "Why it was left out of the study; empty if it was not."}

COLUMNS: dict[str, dict[str, str]] = {
    "ratings": RATING | SCORE,
    "ratings-wide": RATING
    | WHEN
    | {"not_applicable": "The dimensions answered N/A, whose own columns are left empty."},
    "final-scores": RESPONSE
    | SCORE
    | {
        "how": "agreement, mode, consensus, fallback or decision.",
        "detail": "More on how, such as why it fell back.",
    },
    "ticks": RATING | TICK,
    "preferences": PAIR | RATER | PREFERENCE | {"text": "The reason given."},
    "guesses": RESPONSE
    | RATER
    | {
        "guess": "The system that the rater named; empty if they could not tell. The table is "
        "empty while blinded, since a rater who knows their own guess could read the key from it.",
        "options": "How many systems they chose among.",
    },
    "comments": RESPONSE
    | RATER
    | {
        "dimension": "The dimension that it explains or answers; empty for the whole response.",
        "text": "What the rater wrote.",
    },
    "flags": RESPONSE
    | {
        "flagged_by": "How many raters flagged it, whether or not their rating counts.",
        "rated_by": "How many raters rated it.",
        "severity": "The worst severity that any of them gave.",
        "verdict": "upheld or cleared; empty if no panel has decided.",
        "panel_severity": "The severity that the panel gave.",
        "reason": "Why the panel cleared it.",
        "note": "The panel's note.",
    },
    "judge-scores": RESPONSE | JUDGE | SCORE | {"text": "Its justification."},
    "judge-ticks": RESPONSE | JUDGE | TICK,
    "judge-preferences": PAIR | JUDGE | PREFERENCE | {"text": "Its justification."},
    "judge-flagged": RATING | SCORE,
    "gate-attempts": RESPONSE
    | {
        "attempt": "Which attempt it is, from 1.",
        "outcome": "answered, or why there is no answer.",
        "score": "The gatekeeper's score, on the gate's outcome.",
        "passed": "Whether it met the threshold: yes or no.",
        "kept": "Whether it became the response: yes or no.",
        "text": "The answer as written.",
        "note": "The gatekeeper's score and justification for each item.",
    },
    "retests": RATING | SCORE,
    "responses": RESPONSE
    | {"outcome": "answered, or why there is no answer."}
    | EXCLUDED
    | {"ended_by": "How its final scores were reached, or unfinished; empty with no adjudication."}
    | WORDS
    | {
        "text": "The text that raters saw.",
        "original": "The text as written, where it differs. Empty while blinded.",
        "citations": "Its sources, one to a line. Empty while blinded.",
    },
    "cases": {"case": RESPONSE["case"]}
    | EXCLUDED
    | {"sampled": "yes or no, if clinicians rate a random sample of cases; otherwise empty."}
    | WORDS
    | {"text": "The text that raters saw.", "reference": "The reference answer."}
    | {"criteria": "Its checklist: a criterion to a line, after its points."},
    "raters": RATER
    | {
        "profession": "The rater's profession.",
        "specialty": "The rater's specialties, separated by semicolons.",
        "years": "Years in practice.",
    },
    "audit": {
        "time": "When it happened, in UTC.",
        "actor": "A member's code, the command line or the scheduler.",
        "action": "What was done.",
        "subject": "The record concerned. Empty while blinded.",
        "detail": "Counts, codes and reasons, as JSON. Empty while blinded.",
    },
}

SUBJECT = RESPONSE | {
    "versus": "For a pair, the system shown on the right; `system` was then on the left."
}
SEAT = (
    SUBJECT
    | RATING
    | {"purpose": "study, retest, or judge_flagged for a response outside the random sample."}
)
ROUND = {"round": "The Delphi round; 0 for an independent rating."}
TIME = {"time": "When it was saved, in UTC."}
SAID = {
    "dimension": "The dimension's key; empty for a comment on the whole response.",
    "answer": "A score; N/A; the system preferred, or tie; the options chosen; or 1 or 0 for each "
    "criterion of the checklist in turn.",
    "text": "The reason given, or the answer to a free-text question.",
}
DECIDED = {
    "dimension": "The dimension's key; empty where the earlier scores were withdrawn.",
    "score": SCORE["score"],
}
COLUMNS |= {
    "all-ratings": SEAT
    | {"status": "counted, or why it is in no table that the analysis reads."}
    | ROUND
    | {"version": "1, and one more for each correction."}
    | WHEN
    | {
        "entered_by": "The code of a coordinator who entered it for the rater, or import.",
        "note": "The coordinator's reason for entering it.",
    }
    | SAID,
    "assignments": SEAT
    | ROUND
    | {
        "position": "Its place in the rater's list, lowest first.",
        "state": "waiting, done, declined, or released if it was taken back.",
        "given_at": "When it was assigned, in UTC.",
        "due_at": "When it was due.",
        "ended_at": "When it was done, declined or taken back.",
        "text": "Why it was declined or taken back.",
    },
    "resolutions": RESPONSE
    | {"version": "1, and one more each time that the rule came to another result."}
    | TIME
    | DECIDED
    | {name: COLUMNS["final-scores"][name] for name in ("how", "detail")},
    "delphi-rounds": RESPONSE
    | {
        "round": "The round, from 1.",
        "dimensions": "The keys that were put to the vote.",
        "void": "Those whose votes no longer count, after a correction.",
        "opened_at": "When it opened, in UTC.",
        "told_at": "When the voters were told.",
        "deadline": "When it was to end.",
        "ended_at": "When it ended.",
        "ending": "complete, deadline, closed or void; empty while it is open.",
        "events": "What was done to it, such as extending it.",
    },
    "decisions": RESPONSE
    | TIME
    | {"actor": "The code of whoever recorded it. A response's last decision stands."}
    | DECIDED
    | {"text": "The reason given.", "participants": "Who took part."},
    "panel-views": RESPONSE
    | {"actor": "The panel member's code."}
    | TIME
    | {
        "kind": "view for a member's own, or verdict for the panel's. The last verdict stands.",
        "finding": "upheld or cleared.",
        "severity": "The severity given, if upheld.",
        "reason": "Why it was cleared.",
        "note": "The note given.",
    },
    "problems": SUBJECT
    | RATER
    | TIME
    | {
        "kind": "broken, mismatch, unblinded, identifiers, correction or other.",
        "text": "What the rater wrote.",
        "handled_at": "When it was marked as handled.",
        "handled_by": "The code of whoever did so.",
    },
    "other-judge-scores": SUBJECT
    | JUDGE
    | {"status": "rubric amended, or response excluded."}
    | TIME
    | SAID,
    "judge-replies": RESPONSE
    | JUDGE
    | TIME
    | {
        "model_version": "The version that the provider named.",
        "text": "The reply. For a pair, the row names the response that was shown first.",
        "note": "The fault, if no reply came.",
    },
    "other-guesses": COLUMNS["guesses"],
    "training": RATER
    | {"attempt": "The rater's attempt, from 1.", "item": "The training item's number, from 1."}
    | TIME
    | {"time_taken": WHEN["time_taken"], "dimension": "The dimension's key."}
    | {
        "answer": "As in all-ratings; of a pair, 1 or 2 is the response preferred.",
        "expected": "The reference answer.",
        "text": "The answer to a free-text question.",
    },
    "onboarding": RATER
    | {
        "consented_at": "When they consented, in UTC.",
        "declared_at": "When they declared their interests.",
        "key_since": "Since when they have held the key; empty if they do not.",
        "withdrawn_at": "When they withdrew.",
        "training": "open, failed, passed, waived or not_asked.",
        "attempt": "Their latest attempt at training, from 1.",
        "percent": "Their mark in it.",
        "interests": "The interests that they declared.",
    },
    "key": {"letter": "The label in blinded pages and files.", "system": "The system's name."},
}
# These say who someone is, so they come only with raters' names.
PERSONAL = {"participants", "interests"}
CLINICAL = {"text", "original", "citations", "reference", "criteria", "note"}


def titles_for(protocol: Protocol) -> dict[str, str]:
    """The tables of a study. Those of a method that its protocol does not use are left out."""
    used = {
        "ticks": any(dimension.is_ticked for dimension in protocol.dimensions),
        "preferences": bool(protocol.preferences),
    }
    return {
        name: title for name, title in TITLES.items() if used.get(name.removeprefix("judge-"), True)
    }


@dataclass(frozen=True)
class DataTable:
    """`rows` is read once, and lazily: a table of any size passes through in little memory."""

    name: str
    columns: Mapping[str, str]
    rows: Iterable[Row]

    def without(self, names: Iterable[str]) -> "DataTable":
        dropped = set(names)
        kept = [index for index, name in enumerate(self.columns) if name not in dropped]
        if len(kept) == len(self.columns):
            return self
        columns = {name: text for name, text in self.columns.items() if name not in dropped}
        return DataTable(self.name, columns, ([row[i] for i in kept] for row in self.rows))

    def with_names(self, names: Mapping[str, str]) -> "DataTable":
        """With a last column that gives the name behind each code."""
        coded = next((name for name in ("rater", "actor") if name in self.columns), None)
        if coded is None or self.name == "cases":
            return self
        index = list(self.columns).index(coded)
        columns = with_columns(self.columns, {f"{coded}_name": "The person's name."})
        return DataTable(self.name, columns, ([*r, names.get(r[index], "")] for r in self.rows))


def with_columns(columns: Mapping[str, str], more: Mapping[str, str]) -> dict[str, str]:
    """Add columns that users named. One whose name is taken gets an underscore after it."""
    joined = dict(columns)
    for name, text in more.items():
        while name in joined:
            name += "_"
        joined[name] = text
    return joined


def describe(dimension: Dimension) -> str:
    direction = f"{dimension.better.capitalize()} is better." if dimension.ordered else ""
    return " ".join(filter(None, [f"{dimension.name}.", dimension.question, direction]))


def codebook(tables: Iterable[DataTable], protocol: Protocol) -> DataTable:
    def rows() -> Iterator[Row]:
        for table in tables:
            yield table.name, "", "", f"{TITLES[table.name]}."
            yield from ((table.name, name, "", text) for name, text in table.columns.items())
        for dimension in protocol.dimensions:
            yield "dimensions", dimension.key, "", describe(dimension)
            for level in sorted(dimension.levels, key=lambda level: level.value):
                meaning = ": ".join(filter(None, [level.label, level.description]))
                yield "dimensions", dimension.key, level.value, meaning

    return DataTable("codebook", dict.fromkeys(["table", "column", "value", "meaning"], ""), rows())
