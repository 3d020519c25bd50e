"""The tables of the full record, and what each of their columns means."""

from analysis.exports import columns
from analysis.exports.columns import JUDGE, RATER, RATING, RESPONSE, SCORE, WHEN

TITLES = {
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
COLUMNS: dict[str, dict[str, str]] = {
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
    | {name: columns.COLUMNS["final-scores"][name] for name in ("how", "detail")},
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
    "other-guesses": columns.COLUMNS["guesses"],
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
    "audit": {
        "time": "When it happened, in UTC.",
        "actor": "A member's code, the command line or the scheduler.",
        "action": "What was done.",
        "subject": "The record concerned. Empty while blinded.",
        "detail": "Counts, codes and reasons, as JSON. Empty while blinded.",
    },
}
