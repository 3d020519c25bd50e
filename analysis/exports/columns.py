"""The tables that the analysis reads, and what each of their columns means."""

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
}
