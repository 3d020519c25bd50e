"""Add, list, preview or remove the systems that a study compares."""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from django.db import transaction
from pydantic import ValidationError

from clineval.management.base import ClinEvalCommand
from clineval.management.recipes import add_model_options, model_from, show
from generation.knowledge.actions import add_documents, read_documents
from generation.models import KnowledgeBase, Recipe
from generation.record import describe, describe_systems
from generation.systems import actions
from generation.systems.answering import preview
from studies.audit import COMMAND_LINE
from studies.errors import Refused
from studies.models import Study
from studies.protocol.design import Prompt


class Command(ClinEvalCommand):
    help = __doc__

    def add_arguments(self, parser: ArgumentParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        verbs.add_parser("list", help="list the systems").add_argument("slug")
        new = verbs.add_parser("add", help="add a system")
        shown = verbs.add_parser("preview", help="print what a case would be sent as")
        for each in (new, shown, verbs.add_parser("remove", help="remove a system")):
            each.add_argument("slug")
            each.add_argument("name")
        shown.add_argument("--case", help="default: the first")
        source = new.add_mutually_exclusive_group(required=True).add_argument
        source("--connection", metavar="NAME")
        source("--pasted", dest="source", action="store_const", const="pasted", help="chat window")
        source("--written", dest="source", action="store_const", const="written", help="clinicians")
        add = new.add_argument
        add_model_options(new)
        prompt = new.add_mutually_exclusive_group().add_argument
        prompt("--prompt", metavar="NAME", help="one of the protocol's (default: its first)")
        prompt(
            "--prompt-file", type=Path, help="YAML with turns, and system and response if wanted"
        )
        add("--repeats", type=int, default=1, help="responses to each case")
        add("--knowledge", type=Path, nargs="+", metavar="PATH", help="documents, or their folder")
        add("--passages", type=int, default=5, help="most passages for a case (default: 5)")
        add("--answer-without-sources", action="store_true", help="ask even with no passage found")

    def handle(self, *args: Any, verb: str, slug: str, **options: Any) -> None:
        study = self.study(slug)
        if verb == "list":
            for system in describe_systems(study):
                self.stdout.write(show(system["name"], system["details"]))
        elif verb == "add":
            recipe = _add(study, options)
            self.stdout.write(show(f"Added {recipe.name}.", describe(recipe)))
        elif verb == "remove":
            actions.remove_system(_named(study, options["name"]), COMMAND_LINE)
            self.stdout.write(f"Removed {options['name']}.")
        else:
            cases = study.cases.usable().order_by("pk")
            case = (cases.filter(code=options["case"]) if options["case"] else cases).first()
            if not case:
                raise Refused("There is no such case that can be sent.")
            for message in preview(_named(study, options["name"]), case):
                self.stdout.write(f"--- {message['role']}\n{message['content']}")


def _named(study: Study, name: str) -> Recipe:
    recipes = {recipe.name: recipe for recipe in actions.recipes_of(study)}
    if name not in recipes and study.systems.filter(name=name).exists():
        raise Refused(f"The responses of “{name}” were imported. See them on the Responses page.")
    if name not in recipes:
        raise Refused(f"There is no system called “{name}”. Here: {', '.join(recipes) or 'none'}.")
    return recipes[name]


def _add(study: Study, options: dict[str, Any]) -> Recipe:
    file = options["prompt_file"]
    prompt = _read_prompt(file) if file else actions.prompt_named(study, options["prompt"])
    recipe = Recipe(
        source=options["source"] or Recipe.Source.API,
        **model_from(options),
        prompt_document=prompt.model_dump(),
        repeats=options["repeats"],
        passages=options["passages"],
        answers_without_sources=options["answer_without_sources"],
    )
    documents = read_documents(_files(options["knowledge"])) if options["knowledge"] else []
    with transaction.atomic():
        if documents:
            name = f"Documents for {options['name']}"[:200]
            KnowledgeBase.objects.filter(study=study, name=name, recipes=None).delete()
            recipe.knowledge = add_documents(study, COMMAND_LINE, name, documents)
        return actions.add_system(study, COMMAND_LINE, options["name"], recipe)


def _files(paths: list[Path]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        inside = [each for each in sorted(path.rglob("*")) if each.is_file()]
        # Anything else is read, so that a document in another format is refused and not left out.
        for file in inside if path.is_dir() else [path]:
            if not file.name.startswith((".", "~$", "Thumbs.db", "desktop.ini")):
                yield file.name, file.read_bytes()


def _read_prompt(path: Path) -> Prompt:
    try:
        return Prompt.model_validate({"name": path.stem, **yaml.safe_load(path.read_bytes())})
    except (yaml.YAMLError, TypeError, ValidationError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" (see line {mark.line + 1})" if mark else ""
        raise Refused(
            f"{path.name} is not a prompt{where}. It is YAML with `turns`, a list of texts, and "
            "may have `system`, a text, and `response`, which is last or all."
        ) from None
