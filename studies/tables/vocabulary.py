"""What a column can hold, and the headings that people give each kind of column."""

KINDS = ("cases", "responses", "raters", "ratings")

#: Each role that a column can have, as the preview names it.
ROLES = {
    "ignore": "Leave out",
    "case": "Case id",
    "text": "Question or case text",
    "section": "Section of the case",
    "reference": "Reference answer",
    "criteria": "The case’s checklist",
    "specialty": "Specialties",
    "author": "Author of the case (hidden)",
    "metadata": "Metadata",
    "system": "System",
    "response": "Response",
    "outcome": "Outcome",
    "citations": "Citations",
    "answered_by": "Author of the response (hidden)",
    "repeat": "Repeat number",
    "versus": "System that it is compared with",
    "rater": "Rater",
    "rater_group": "Rater group",
    "dimension": "Dimension",
    "score": "Score",
    "reason": "Reason",
    "slot": "Slot (first, second, third rater)",
    "stage": "Stage",
    "round": "Delphi round",
    "run": "Judge’s run",
    "guess": "Rater’s guess at the system",
    "email": "E-mail address",
    "name": "Name",
    "group": "Group",
    "profession": "Profession",
    "years": "Years in practice",
    "cap": "Most ratings to ask for",
    "generalist_for": "Generalist for (adult, child)",
}

_CASE = ("case", "text", "section", "reference", "criteria", "specialty", "author", "metadata")
#: These come once for each system, where there is a column per system.
ANSWER_ROLES = ("response", "outcome", "citations", "answered_by")
_RESPONSE = ("system", *ANSWER_ROLES, "repeat")
_RATING = ("rater", "rater_group", "dimension", "score", "reason", "slot", "stage", "round", "run")
_PROFILE = ("years", "cap", "generalist_for")
ROLES_OF = {
    "cases": (*_CASE, "ignore"),
    "responses": (*_CASE, *_RESPONSE, "ignore"),
    "ratings": (*_CASE, *_RESPONSE, "versus", *_RATING, "guess", "ignore"),
    "raters": ("email", "name", "group", "profession", "specialty", *_PROFILE, "ignore"),
}
#: Several columns can share these roles; the others belong to one column.
SHARED_ROLES = {"ignore", "metadata", "section", "score", "reason", *ANSWER_ROLES}

_SYNONYMS = {
    "case": "case id, question id, query id, prompt id, item id, qid, case number, case no, "
    "question number, question no, case code, composite key, request, item, id, record id, task, "
    "number, no, nr, #",
    "text": "question, case text, question text, query, prompt, scenario, clinical scenario, "
    "vignette, clinical note, input",
    "reference": "reference answer, gold answer, gold standard, ground truth, ideal answer, "
    "expected answer, correct answer, free form answer",
    "criteria": "checklist, rubrics, must have",
    "specialty": "specialties, speciality, specialities",
    "author": "case author, written by, asked by",
    "system": "model, system name, model name, llm, chatbot, arm",
    "response": "answer, output, completion, reply, response text, answer text, model response, "
    "model answer, model output, llm response, ai response, chatbot response, responses text",
    "outcome": "",
    "citations": "citation, sources, references",
    "answered_by": "response author, answer author",
    "repeat": "repetition, replicate",
    "versus": "vs, compared with",
    "guess": "guessed system, guessed source, source guess",
    "rater": "rater id, rater name, reviewer, reviewer id, annotator, evaluator, grader, assessor, "
    "rated by, clinician, expert",
    "rater_group": "reviewer group, evaluator group, rater type",
    "dimension": "criterion, criteria, metric, domain",
    "score": "rating, grade, value, winner, preferred",
    "reason": "comment, comments, justification, rationale",
    "slot": "",
    "stage": "",
    "round": "delphi round",
    "run": "",
    "email": "e mail, email address, e mail address, mail",
    "name": "full name, rater name, rater",
    "group": "rater group",
    "profession": "occupation, job, job title, credentials, credential, degree, qualification, "
    "role, position",
    "years": "years in practice, years of practice, years of experience, years experience, "
    "experience years, experience",
    "cap": "max ratings, maximum ratings, most ratings",
    "generalist_for": "",
}
#: The headings of each role in their `plain` form, the surest first.
HEADINGS = {
    role: [role.replace("_", " "), *filter(None, others.split(", "))]
    for role, others in _SYNONYMS.items()
}
#: The columns of REDCap's data dictionary, as its website heads them and as its API does.
DICTIONARY_HEADINGS = (
    ("variable field name", "field name"),
    ("form name",),
    ("field type",),
    ("field label",),
    ("choices calculations or slider labels", "select choices or calculations"),
    ("identifier",),
)
#: Words that are headings far more often than they are values.
KNOWN_HEADINGS = {heading for each in HEADINGS.values() for heading in each} - {
    *("no", "llm", "expert", "clinician", "chatbot", "reference", "gold standard"),
    *("years", "experience", "cap", "degree"),
}
KNOWN_HEADINGS |= {heading for each in DICTIONARY_HEADINGS for heading in each}

#: Each outcome of a response, under the words that files use for it.
OUTCOMES = {
    word: outcome
    for outcome, others in {
        "answered": ("ok", "success", "complete", "completed"),
        "truncated": ("cut off",),
        "refused": ("refusal", "declined"),
        "filtered": ("blocked", "content filter"),
        "empty": ("no answer", "no response", "missing"),
        "no_sources": (),
        "user_error": (),
        "failed": ("error", "failure", "timeout"),
    }.items()
    for word in (outcome.replace("_", " "), *others)
}

QUESTION_WORDS = {"question", "query", "prompt", "scenario", "vignette"}
RESPONSE_WORDS = {"response", "answer", "output", "reply", "completion"}
REASON_WORDS = {"reason", "comment", "comments", "justification", "rationale"}
SCORE_WORDS = {"score", "rating", "evaluation", "grade"}
