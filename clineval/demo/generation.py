"""A draft with no responses to speak of, for trying systems, the worklist and a knowledge base."""

from clineval.demo.script import new_study
from generation.knowledge.actions import add_documents, read_documents
from generation.models import Recipe
from generation.pasting.actions import Paste, save_paste
from generation.systems.actions import add_system, prompt_named
from studies.cases.adding import add_cases
from studies.presets import load_preset
from studies.tables.rows import CaseRow

DRAFT = "demo-generation"

QUESTIONS = [
    "Can I take ibuprofen when I have ulcerative colitis?",
    "Should I stop mesalazine when I feel well?",
    "Does smoking affect Crohn's disease?",
]
ANSWER = (
    "As ChatGPT, I cannot examine you, but ibuprofen can set off a flare. "
    "Paracetamol is usually the safer choice; ask your team if you need more."
)
LEAFLET = b"""# Painkillers
Do not take ibuprofen for pain with ulcerative colitis unless your team agrees.

# Mesalazine
Do not stop mesalazine when you feel well. It is taken to prevent the next flare.

# Smoking
Smoking makes flares of Crohn's disease more frequent. Stopping lowers that risk.
"""


def add_draft() -> None:
    title = "Demo: getting responses (synthetic cases, a draft)"
    study, admin = new_study(DRAFT, title, load_preset("patient-education"))
    add_cases(study, admin, [CaseRow(f"Q{n}", text) for n, text in enumerate(QUESTIONS, 1)])
    add_documents(study, admin, "Leaflets", read_documents([("Synthetic leaflet.md", LEAFLET)]))
    prompt = prompt_named(study).model_dump()
    add_system(study, admin, "Clinicians", Recipe(source="written", prompt_document=prompt))
    chat = add_system(study, admin, "Demo chat", Recipe(source="pasted", prompt_document=prompt))
    paste = Paste([ANSWER], version="None: this answer is synthetic")
    save_paste(chat, admin, study.cases.get(code="Q1"), 1, paste)
