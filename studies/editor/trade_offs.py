"""The consequences that need no arithmetic."""

from studies.protocol.base import Part

# For each question, what follows from each answer. A list or a number counts as given or not.
Sentences = dict[str, dict[object, str]]

DESIGN: Sentences = {
    "order": {
        "by_case": "Quicker, but raters will weigh a case's responses against each other.",
        "spread": "Each response is judged by itself, and the case is read each time.",
    },
    "routing": {
        "none": "Work is shared out evenly, whatever a rater's specialty.",
        "specialty": "Cases and raters each need a specialty. Launch lists any that lack one.",
    },
    "pharmacists": {
        True: "Pharmacists get only medication questions, and a physician rates each of them too.",
        False: "Pharmacists are routed by their specialty, like anyone else.",
    },
    "adult_generalists": {
        True: "Physicians of these specialties can stand in, where a case is marked as an adult's.",
        False: "It waits for a specialist, unless a member is marked as a stand-in under Team.",
    },
    "child_generalists": {
        True: "Physicians of these specialties can stand in, where a case is marked as a child's.",
        False: "It waits for a specialist, unless a member is marked as a stand-in under Team.",
    },
    "own_cases": {
        True: "A case's author may be given it, and may know more than its text says.",
        False: "Cases need an author, given as a member's e-mail address or code.",
    },
    "reassign_overdue": {
        True: "The study ends sooner, and the quicker raters give more of the ratings.",
        False: "Overdue work stays with its rater until you move it.",
    },
    "remind_days": {
        True: "Reminders go by e-mail. Without a mail server, you copy them from Progress.",
        False: "Nobody is reminded unless you ask for it on Progress.",
    },
    "ask_for_more": {
        True: "They get only work that is still needed, so no response gains a rater.",
        False: "Each rater stops at the end of their own list.",
    },
    "guess_share": {
        True: "Raters guess once their list is finished. They are then shown the systems' names, "
        "but never which wrote what.",
        False: "The report cannot say whether raters could tell the systems apart.",
    },
    "show_reference": {
        True: "Raters and judges can check against it, and may mark down a sound alternative.",
        False: "Raters and judges go by their own knowledge.",
    },
    "citations": {
        "if_all_cite": "If any system cites nothing, markers and reference lists are all hidden.",
        "always": "Raters may tell systems apart by them, and the report will say so.",
        "never": "Markers and reference lists are hidden, so raters cannot check a source.",
    },
}
ADJUDICATION: Sentences = {
    "final": {
        "majority": "A score needs more than half of the raters. Without one, it is a tie.",
        "median": "The middle score is final, so few responses are tied.",
    },
    "ties": {
        "delphi": "The raters see each other's scores and reasons without names, and vote again.",
        "decision": "A tie waits under Resolve until you record what the meeting decided.",
    },
    "consensus": {
        "unanimous": "One rater who holds out keeps it open until the deadline.",
        "majority": "It ends sooner, and one rater of three can be outvoted.",
    },
    "harm_panel": {
        True: "One flag is enough. The team needs at least one panel member.",
        False: "Any flags of harm are counted and quoted in the report, and nobody reviews them.",
    },
}


def chosen(part: Part, sentences: Sentences) -> dict[str, str]:
    answers = {name: getattr(part, name) for name in sentences}
    return {
        name: sentences[name][answer if isinstance(answer, str) else bool(answer)]
        for name, answer in answers.items()
    }
