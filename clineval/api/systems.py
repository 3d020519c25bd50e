"""The models that a study calls: its systems and its judges."""

from typing import Any, Literal

from ninja import Status
from pydantic import BaseModel, Field

from clineval.api.base import STUDY, Caller, operation
from clineval.api.shapes import Input, Line, Name
from generation.judges import actions as judges
from generation.models import Connection, Judge, Recipe
from generation.providers.settings import SETTINGS
from generation.systems import actions
from studies.errors import Refused
from studies.models import Study
from studies.protocol.design import Prompt


class NewModel(Input):
    name: Name
    connection: Line = Field(description="The name of one that a site admin has added.")
    model: Line = ""
    settings: dict[Name, int | float | Line] = Field(
        {}, description=f"Any of {', '.join(SETTINGS)}. None is sent unless set."
    )

    def recipe(self, study: Study, **more: Any) -> Recipe:
        open_to_it = {each.name.casefold(): each for each in Connection.objects.open_to(study)}
        if not (connection := open_to_it.get(self.connection.casefold())):
            known = ", ".join(each.name for each in open_to_it.values()) or "none yet"
            raise Refused(f"This study has no connection “{self.connection}”. It has: {known}.")
        return Recipe(connection=connection, model=self.model, settings=self.settings, **more)


class NewSystem(NewModel):
    prompt: Line | Prompt | None = Field(
        None, description="A prompt, or the name of one of the protocol's. By default its first."
    )
    repeats: int = Field(1, ge=1, le=actions.MAX_REPEATS, description="Responses to each case.")


class NewJudge(NewModel):
    strategy: Literal[*Judge.Strategy.values] = "baseline"  # type: ignore[valid-type]
    repeats: int = Field(
        judges.USUAL_RUNS, ge=1, le=actions.MAX_REPEATS, description="Runs over each response."
    )
    sends_schema: bool = Field(True, description="False for a server that refuses a JSON schema.")


class ModelShown(BaseModel):
    name: str
    connection: str | None = Field(description="Null unless ClinEval calls it.")
    model: str
    settings: dict[str, Any]
    repeats: int | None = Field(description="For a system, null without the key.")


class JudgeShown(ModelShown):
    strategy: Judge.Strategy


def _require_sight(caller: Caller) -> None:
    if not caller.study.is_draft:
        caller.require_key("After launch, listing or adding systems")


def _shown(name: str, recipe: Recipe | None) -> dict[str, Any]:
    recipe = recipe or Recipe()
    connection = recipe.connection.name if recipe.connection else None
    asked = {"model": recipe.model, "settings": recipe.settings, "repeats": recipe.repeats}
    return {"name": name, "connection": connection, **asked}


@operation("GET", f"{STUDY}/systems", "read", list[ModelShown])
def list_systems(caller: Caller) -> Any:
    """List the systems, by name

    After launch this needs the key, as does adding one: a late system's letter is obvious.
    """
    _require_sight(caller)
    recipes = {recipe.system_id: recipe for recipe in actions.recipes_of(caller.study)}
    hidden = {} if caller.sees_key else {"repeats": None}  # They would point to its letter.
    systems = caller.study.systems.order_by("name")
    return [_shown(system.name, recipes.get(system.pk)) | hidden for system in systems]


@operation("POST", f"{STUDY}/systems", "write", {201: ModelShown})
def add_system(caller: Caller, body: NewSystem) -> Any:
    """Add a model whose responses are to be generated"""
    _require_sight(caller)
    study, prompt = caller.study, body.prompt
    if not isinstance(prompt, Prompt):
        prompt = actions.prompt_named(study, prompt)
    recipe = body.recipe(study, prompt_document=prompt.model_dump(), repeats=body.repeats)
    actions.add_system(study, caller.member, body.name, recipe)
    return Status(201, _shown(recipe.name, recipe))


def _judge_shown(judge: Judge) -> dict[str, Any]:
    return _shown(judge.name, judge.recipe) | {"strategy": judge.strategy}


@operation("GET", f"{STUDY}/judges", "read", list[JudgeShown])
def list_judges(caller: Caller) -> Any:
    """List the judges, by name"""
    return [_judge_shown(judge) for judge in judges.judges_of(caller.study)]


@operation("POST", f"{STUDY}/judges", "write", {201: JudgeShown})
def add_judge(caller: Caller, body: NewJudge) -> Any:
    """Add a model that scores responses"""
    judge = Judge(name=body.name, strategy=body.strategy, sends_schema=body.sends_schema)
    recipe = body.recipe(caller.study, repeats=body.repeats)
    return Status(201, _judge_shown(judges.save_judge(caller.study, caller.member, judge, recipe)))
