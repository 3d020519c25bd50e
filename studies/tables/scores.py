"""Gathers the scores in a file's cells into ratings."""

from collections import Counter
from functools import cache

from studies.protocol import NA, InvalidAnswers, Protocol, check_answers
from studies.tables.cases import CaseReader
from studies.tables.mapping import Mapping, Use
from studies.tables.problems import Problem, Problems, listed, quoted
from studies.tables.rows import INDEPENDENT, JUDGE_GROUP, Contents, RatingRow
from studies.tables.scale import NotAScore, Rubric, Value, winner
from studies.tables.sheet import Cells, Sheet
from studies.tables.table import identity, plain
from studies.words import counted

STAGES = (INDEPENDENT, "delphi", "panel", "decision")
#: A column mapped as `score@decision` holds what a consensus meeting settled on.
DECISION = "decision"
_NO_GUESS = {
    "cannot tell",
    "i cannot tell",
    "can t tell",
    "don t know",
    "do not know",
    "unsure",
    "unknown",
}


class ScoreReader:
    def __init__(
        self, mapping: Mapping, rubric: Rubric, cases: CaseReader, problems: Problems
    ) -> None:
        self.rubric, self.cases, self.problems = rubric, cases, problems
        self.skip_invalid = mapping.choices.skip_invalid
        self.judges = set(map(identity, mapping.choices.judges))
        self.ratings: dict[tuple[object, ...], RatingRow] = {}
        self.skipped: Counter[str] = Counter()
        self.repeats = 0
        # A file holds few distinct cells, and each is worked out once.
        self.score_of = cache(self._score_of)
        self.key_of = cache(self._key_of)

    def start(self, sheet: Sheet) -> None:
        self.sheet = sheet
        #: The score and reason columns that make up each of a row's ratings.
        self.groups: dict[Use, list[tuple[int, Use]]] = {}
        for index, use in sheet.having("score"):
            self.groups.setdefault(_whose(use), []).append((index, use))
        self.reasons = sheet.having("reason")

    def read(self, cells: Cells, case: str) -> None:
        for whose, columns in self.groups.items():
            filled = [(index, use) for index, use in columns if cells[index]]
            if not filled:
                continue
            rating = self._rating(cells, case, whose)
            keys = [self._add_score(rating, cells, index, use) for index, use in filled]
            for index, use in self.reasons:
                if cells[index] and _whose(use) in (whose, _whose(Use("reason"))):
                    about = keys[0] if len(columns) == 1 else ""
                    rating.reasons[self.key_of(use.name) or about] = cells[index]

    def _rating(self, cells: Cells, case: str, whose: Use) -> RatingRow:
        sheet = self.sheet
        if whose.case:
            case = self.cases.named(sheet.name(cells, "case", whose.case)).code
        rater = sheet.name(cells, "rater", whose.rater)
        key = (
            case,
            sheet.name(cells, "system", whose.system),
            sheet.count(cells, "repeat") or 1,
            rater,
            DECISION if whose.rater == DECISION else self._stage(cells),
            sheet.count(cells, "round"),
            sheet.count(cells, "run"),
        )
        group = sheet.names("rater_group")(sheet.get(cells, "rater_group"))
        if group.casefold() == JUDGE_GROUP or (self.judges and identity(rater) in self.judges):
            group = JUDGE_GROUP
        slot = sheet.count(cells, "slot")
        versus = self._versus(cells, key[1]) if "versus" in sheet.index else ""
        rating = self.ratings.get((key, versus))
        if rating is None:
            rating = RatingRow(*key, sheet.place(), group, slot, versus=versus)
            self.ratings[key, versus] = rating
        if guess := sheet.get(cells, "guess"):
            rating.guess = (
                "" if plain(guess) in _NO_GUESS else sheet.names("system").replaced(guess)
            )
        for role, value in (("rater_group", group), ("slot", slot)):
            if value and value != (getattr(rating, role) or value):
                raise sheet.bad(role, f"This differs from the same rating in {rating.place}.")
            setattr(rating, role, getattr(rating, role) or value)
        return rating

    def _versus(self, cells: Cells, system: str) -> str:
        if not (given := self.sheet.get(cells, "versus")):
            return ""
        if (versus := self.sheet.name(cells, "system", given)) == system:
            raise self.sheet.bad("versus", f"{quoted(system)} is compared with itself.")
        if self._stage(cells) != INDEPENDENT:
            raise self.sheet.bad("stage", "Preferences are not adjudicated, so they have no stage.")
        return versus

    def _winner_of(self, rating: RatingRow, text: str) -> Value | NotAScore | None:
        names = self.sheet.names
        text = names("system").replaced(names("score").replaced(text))
        try:
            return winner(text, rating.system, rating.versus) if text else None
        except NotAScore as error:
            return error

    def _stage(self, cells: Cells) -> str:
        given = self.sheet.get(cells, "stage")
        if not given:
            return INDEPENDENT
        stage = self.sheet.names("stage")(given).casefold()
        if stage not in STAGES:
            message = f"{quoted(given)} is not one of {', '.join(STAGES)}."
            raise self.sheet.bad("stage", message, "stage", given)
        return stage

    def _add_score(self, rating: RatingRow, cells: Cells, index: int, use: Use) -> str:
        """Add one cell's score, and return its dimension's key."""
        sheet = self.sheet
        name = use.name or sheet.get(cells, "dimension")
        if not name:
            raise sheet.bad("dimension", "The dimension is empty.")
        key = self.key_of(name)
        if not key:
            known = listed(list(self.rubric.by_key))
            message = f"The protocol has no dimension {quoted(name)}. It has {known}."
            self._invalid(sheet.place("dimension").problem(message, ("dimension", name)))
            return ""
        text = cells[index]
        column = sheet.table.columns[index]
        if rating.versus:
            value = self._winner_of(rating, sheet.table.labelled(column, text))
        else:
            value = self.score_of(key, text, column if column in sheet.table.codes else "")
        if isinstance(value, NotAScore):
            self._invalid(sheet.place(index).problem(str(value), ("score", cells[index])))
        elif value is None:
            return key
        elif key not in rating.answers:
            rating.answers[key] = value
        elif rating.answers[key] == value:
            self.repeats += 1
        else:
            raise sheet.bad(
                index,
                f"{quoted(rating.rater)} gives this response {value} for {key} here, and "
                f"{rating.answers[key]} in the rating that starts in {rating.place}. "
                "If these are different responses, a column must tell them apart.",
            )
        return key

    def _key_of(self, name: str) -> str:
        return name and (self.rubric.key(self.sheet.names("dimension").replaced(name)) or "")

    def _score_of(self, key: str, given: str, coded_column: str) -> Value | NotAScore | None:
        text = self.sheet.names("score").replaced(given)
        try:
            if coded_column and text == given:
                return self.rubric.read_coded(key, text, self.sheet.table.codes[coded_column])
            return self.rubric.read(key, text) if text else None
        except NotAScore as error:
            return error

    def _invalid(self, problem: Problem) -> None:
        if self.skip_invalid:
            self.skipped[problem.replaceable[1] if problem.replaceable else problem.column] += 1
        else:
            self.problems.add(problem)

    def finish(self, contents: Contents) -> None:
        ratings = [rating for rating in self.ratings.values() if rating.answers]
        if self.rubric.protocol:
            self._check(self.rubric.protocol, ratings)
        contents.ratings = [each for each in ratings if each.answers and not each.versus]
        contents.preferences = [each for each in ratings if each.answers and each.versus]
        if contents.ratings or contents.preferences:
            rated = {each.case for each in ratings} | {key[0] for key in contents.responses}
            for code, case in list(contents.cases.items()):
                if not case.has_text and code not in rated:
                    del contents.cases[code]
        if self.skipped:
            values = ", ".join(f"{quoted(v)} ({n:,})" for v, n in self.skipped.most_common(6))
            total = counted(self.skipped.total(), "unusable score")
            contents.notes.append(f"{total} left out: {values}.")
        if self.repeats:
            contents.notes.append(f"{counted(self.repeats, 'score')} given twice counted once.")
        scored = {key for rating in ratings for key in rating.answers}
        scales = self.rubric.protocol.scales if self.rubric.protocol and contents.ratings else []
        if unscored := [each.name for each in scales if each.key not in scored]:
            contents.notes.append(f"The file has no scores for {listed(unscored)}.")

    def _check(self, protocol: Protocol, ratings: list[RatingRow]) -> None:
        """The protocol's own check, which sees what no single cell shows."""

        @cache
        def checked(
            given: tuple[tuple[str, Value], ...], pair: bool
        ) -> dict[str, Value] | InvalidAnswers:
            try:
                return check_answers(protocol, dict(given), partial=True, pair=pair)
            except InvalidAnswers as error:
                return error

        for rating in ratings:
            pair = bool(rating.versus)
            while isinstance(
                result := checked(tuple(rating.answers.items()), pair), InvalidAnswers
            ):
                for key, message in result.problems.items():
                    value = rating.answers.pop(key)
                    advice = " Leave the cell empty for a missing score." if value == NA else ""
                    self._invalid(rating.place._replace(column=key).problem(message + advice))
            # A vote or verdict speaks only of the dimensions that it names.
            if rating.stage == INDEPENDENT and rating.answers:
                rating.answers = dict(result)


def _whose(use: Use) -> Use:
    return Use("score", rater=use.rater, system=use.system, case=use.case)
