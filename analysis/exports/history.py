"""The full record: all that anyone said or decided, whether or not the analysis goes by it.

These tables follow what is stored, not the protocol in force, so no amendment or new kind of
question can leave an answer out.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from analysis.dataset.batches import Batch
from analysis.dataset.source import Source
from analysis.exports.answers import in_one_cell
from analysis.exports.codebook import COLUMNS, DataTable, Row
from generation.judges.parts import parts_of
from generation.models import Exchange, JudgeScore
from ratings import models as stored
from ratings.models import Assignment, Rating
from studies.key import system_labels
from studies.protocol import NA
from studies.protocol.rubric import LEFT, RIGHT, TIE

# For rows that belong to each of these: the fields of their case, response, versus and side.
OF_REVIEW = ("review__case", "review__response", "review__versus")
OF_SEAT = (*OF_REVIEW, "swapped")
OF_RATING = tuple(f"assignment__{name}" for name in OF_SEAT)


class Subject(NamedTuple):
    """A response, or a pair as it was shown."""

    case: str
    system: str
    repeat: int
    versus: str = ""


def _time(moment: datetime | None) -> str:
    return moment.isoformat(" ", "seconds")[:19] if moment else ""


def _about(
    batch: Batch, rows: QuerySet[Any], place: tuple[str, ...], *fields: str
) -> list[tuple[Subject, Any]]:
    """The batch's rows, each with what it is about. Rows on one subject keep their order."""
    rows = rows.filter(**{f"{place[0]}__in": list(batch.cases)})
    found, names = [], batch.names
    for row in rows.values_list(*place[1:], *fields, named=True):
        sides = [pk for pk in row[: min(len(place) - 1, 2)] if pk]
        if all(pk in names for pk in sides):
            first, *second = sides[::-1] if place[3:] and row[2] else sides
            found.append((Subject(*names[first], *(names[pk][1] for pk in second)), row))
    return sorted(found, key=lambda pair: pair[0])


def _is_excluded(batch: Batch, on: Subject) -> bool:
    return on[:3] in batch.excluded or (on.case, on.versus, on.repeat) in batch.excluded


class History(Source):
    """Every table that can be downloaded."""

    def table(self, name: str) -> DataTable:
        whole = {"training": self._training, "onboarding": self._onboarding, "key": self._key}
        if name in whole:
            return DataTable(name, COLUMNS[name], whole[name]())
        return super().table(name)

    def _who(self, member: int | None) -> tuple[str, str]:
        return self.members.get(member or 0, ("", ""))

    def _said(
        self, on: Subject, answers: Mapping[str, Any], reasons: Mapping[str, str]
    ) -> Iterator[Row]:
        """Dimension, answer and text, for each key that has either."""
        sides = {LEFT: on.system, RIGHT: on.versus, TIE: "tie"} if on.versus else {}
        for key in sorted({*answers, *reasons}) or [""]:
            answer, text = in_one_cell(answers.get(key)), reasons.get(key, "")
            if isinstance(answers.get(key), str) and answer != NA:
                answer, text = None, f"{answer}\n\n{text}".strip()
            yield key, sides.get(answer, answer), self.blind(text)

    def _all_ratings(self, batch: Batch) -> Iterator[Row]:
        used = {g.values[0] for p in self._purposes for g in batch.counted("pk", purpose=p)}
        used.update(given.values[0] for given, _ in batch.compared("pk"))
        seat = ("member", "slot", "review__purpose", "round", "state")
        own = ("pk", "counted", "version", "created_at", "seconds", "protocol_number")
        fields = (*(f"assignment__{name}" for name in seat), "assignment", *own)
        said = ("entered_by", "is_imported", "reason", "answers", "comments")
        rows = _about(batch, Rating.objects.order_by("pk"), OF_RATING, *fields, *said)
        latest = {r.assignment: r.version for _, r in rows if r.counted}
        for on, r in rows:
            statuses = {
                "counted": r.pk in used,
                "arrived late": not r.counted,
                "withdrawn": r.assignment__state != Assignment.State.DONE,
                "corrected later": r.version != latest.get(r.assignment),
                "Delphi vote": r.assignment__round > 0,
                "response excluded": _is_excluded(batch, on),
                "not needed": True,
            }
            start = (
                *(*on, *self._who(r.assignment__member), r.assignment__slot),
                r.assignment__review__purpose,
                next(status for status, applies in statuses.items() if applies),
                *(r.assignment__round, r.version, _time(r.created_at), r.seconds),
                r.protocol_number,
                "import" if r.is_imported else self._who(r.entered_by)[0],
                self.blind(r.reason),
            )
            yield from ((*start, *row) for row in self._said(on, r.answers, r.comments))

    def _assignments(self, batch: Batch) -> Iterator[Row]:
        seats = Assignment.objects.order_by("round", "slot", "created_at", "member")
        plain = ("slot", "review__purpose", "round", "position", "state")
        times = ("created_at", "due_at", "finished_at")
        for on, a in _about(batch, seats, OF_SEAT, "member", *plain, *times, "reason"):
            when = map(_time, a[-4:-1])
            yield *on, *self._who(a.member), *a[-9:-4], *when, self.blind(a.reason)

    def _resolutions(self, batch: Batch) -> Iterator[Row]:
        rows = stored.Resolution.objects.order_by("version")
        for on, r in _about(batch, rows, OF_REVIEW, "version", "created_at", "scores", "ways"):
            for key, score, _ in self._said(on, r.scores, {}):
                ways = r.ways.get(key, ("", ""))
                yield *on[:3], r.version, _time(r.created_at), key, score, *ways

    def _decisions(self, batch: Batch) -> Iterator[Row]:
        fields = ("created_at", "recorded_by", "scores", "participants", "reason")
        for on, d in _about(batch, stored.Decision.objects.order_by("pk"), OF_REVIEW, *fields):
            start = (*on[:3], _time(d.created_at), self._who(d.recorded_by)[0])
            for key, score, _ in self._said(on, d.scores, {}):
                yield *start, key, score, self.blind(d.reason), self.blind(d.participants)

    def _delphi_rounds(self, batch: Batch) -> Iterator[Row]:
        rounds = stored.DelphiRound.objects.order_by("number")
        times = ("opened_at", "told_at", "deadline", "ended_at")
        fields = ("number", "about", "void", "ending", "notes", *times)
        for on, r in _about(batch, rounds, OF_REVIEW, *fields):
            keys = (" ".join(sorted(r.about)), " ".join(sorted(r.void)))
            notes = "\n".join(note["text"] for note in r.notes)
            yield *on[:3], r.number, *keys, *map(_time, r[-4:]), r.ending, self.blind(notes)

    def _panel_views(self, batch: Batch) -> Iterator[Row]:
        views = stored.PanelView.objects.order_by("pk")
        fields = ("member", "created_at", "is_verdict", "upheld", "severity", "reason", "note")
        for on, v in _about(batch, views, ("referral__case", "referral__response"), *fields):
            start = (*on[:3], self._who(v.member)[0], _time(v.created_at))
            finding = ("verdict" if v.is_verdict else "view", "upheld" if v.upheld else "cleared")
            yield *start, *finding, v.severity, v.reason, self.blind(v.note)

    def _problems(self, batch: Batch) -> Iterator[Row]:
        reports = stored.ProblemReport.objects.order_by("pk")
        fields = ("assignment__member", "created_at", "kind", "note", "handled_at", "handled_by")
        for on, p in _about(batch, reports, OF_RATING, *fields):
            start = (*on, *self._who(p.assignment__member), _time(p.created_at), p.kind)
            yield *start, self.blind(p.note), _time(p.handled_at), self._who(p.handled_by)[0]

    def _other_guesses(self, batch: Batch) -> Iterator[Row]:
        if self.named and batch.excluded:
            guesses, place = stored.Guess.objects.order_by("pk"), ("response__case", "response")
            for on, g in _about(batch, guesses, place, "member", "system", "options"):
                if _is_excluded(batch, on):
                    yield *on[:3], *self._who(g.member), self.labels.get(g.system, ""), g.options

    def _other_judge_scores(self, batch: Batch) -> Iterator[Row]:
        scores = JudgeScore.objects.order_by("judge__name", "run", "part")
        place, parts = ("response__case", "response", "versus"), parts_of(self.protocol)
        if not batch.excluded:
            scores = scores.exclude(part__in=list(parts))
        fields = ("judge__name", "run", "part", "created_at", "answers", "reasons")
        for on, s in _about(batch, scores, place, *fields):
            if s.part not in parts or _is_excluded(batch, on):
                status = "response excluded" if s.part in parts else "rubric amended"
                start = (*on, s.judge__name, s.run, status, _time(s.created_at))
                yield from ((*start, *row) for row in self._said(on, s.answers, s.reasons))

    def _judge_replies(self, batch: Batch) -> Iterator[Row]:
        replies = Exchange.objects.filter(call__subject__isnull=False).order_by("pk")
        fields = ("recipe__judge__name", "call__repeat", "at", "model_version", "error", "text")
        for on, r in _about(batch, replies, ("call__case", "call__subject"), *fields):
            start = (*on[:3], r.recipe__judge__name, r.call__repeat, _time(r.at), r.model_version)
            yield *start, self.blind(r.text), self.blind(r.error)

    def _training(self) -> Iterator[Row]:
        given = stored.TrainingAnswer.objects.filter(item__study=self.study).select_related("item")
        items = stored.TrainingItem.objects.filter(study=self.study).values_list("pk", flat=True)
        numbers = {pk: number for number, pk in enumerate(items, 1)}
        for a in given.order_by("member__code", "attempt", "item").iterator():
            start = (*self._who(a.member_id), a.attempt, numbers.get(a.item_id))
            for key, answer, text in self._said(Subject("", "", 1), a.answers, {}):
                reference = in_one_cell(a.item.reference.get(key))
                yield *start, _time(a.created_at), a.seconds, key, answer, reference, text

    def _onboarding(self) -> Iterator[Row]:
        standings = stored.Standing.objects.filter(member__study=self.study)
        for s in standings.select_related("member").order_by("member__code"):
            times = (s.consented_at, s.declared_at, s.member.key_since, s.withdrawn_at)
            training = (s.training, s.attempt, s.percent)
            yield *self._who(s.member_id), *map(_time, times), *training, self.blind(s.interests)

    def _key(self) -> Iterator[Row]:
        if self.named and self.study.unblinded_at:
            letters = system_labels(self.study, named=False)
            yield from ((letter, self.labels[pk]) for pk, letter in letters.items())
