"""The rows of each data table, in the order of its columns in the codebook."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import Any

from django.db.models.functions import NullIf

from analysis.dataset import judged
from analysis.dataset.batches import Batch, Given, Name, Reader
from analysis.exports.answers import in_one_cell, preferences, ticks
from analysis.exports.codebook import COLUMNS, DataTable, Row, describe, with_columns
from analysis.report.words import word_count
from ratings.models import Assignment, Guess, Rating, Referral, Review
from ratings.panel.flags import flags_harm, gravest_flag
from studies.models import Case
from studies.protocol import NA, Dimension
from studies.responses.citations import citations_shown, without_markers

EVENTS_AT_ONCE = 2_000
WHEN = ("created_at", "seconds", "protocol_number")
FACETS = ("specialties", "age_group", "metadata")


def _time(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds")[:19]


def facets(specialties: list[str], age_group: str, metadata: Mapping[str, Any]) -> dict[str, str]:
    """All that describes a case, as text. Results are filtered and split by these."""
    found = {"specialty": "; ".join(specialties), "age_group": age_group}
    found |= {name: str(value) for name, value in metadata.items() if value not in (None, "")}
    taken = COLUMNS["cases"]
    return {f"{name}_" if name in taken else name: value for name, value in found.items() if value}


class Source(Reader):
    def table(self, name: str) -> DataTable:
        columns = COLUMNS[name]
        if name == "ratings-wide":
            columns = with_columns(columns, {d.key: describe(d) for d in self._wide})
        elif name == "cases":
            columns = columns | dict.fromkeys(self.metadata, "Metadata, as it was imported.")
        whole = {"raters": self._raters, "audit": self._audit}
        if name in whole:
            return DataTable(name, columns, whole[name]())
        rows = (row for batch in self.batches() for row in self.rows(name, batch))
        return DataTable(name, columns, rows)

    def rows(self, name: str, batch: Batch) -> Iterable[Row]:
        read: Callable[[Batch], Iterable[Row]] = getattr(self, f"_{name.replace('-', '_')}")
        return read(batch)

    @cached_property
    def metadata(self) -> dict[str, Counter[str]]:
        """Each metadata column, with how often each of its values occurs."""
        found: dict[str, Counter[str]] = {}
        for batch in self.batches():
            for row in Case.objects.filter(pk__in=list(batch.cases)).values_list(*FACETS):
                for name, value in facets(*row).items():
                    found.setdefault(name, Counter())[value[:100]] += 1
        return dict(sorted(found.items()))

    def free_metadata(self) -> list[str]:
        """Columns that may hold clinical text or identifiers: neither groups nor small numbers."""
        planned = [*map(str.casefold, self.protocol.analysis.subgroups), "specialty"]

        def is_safe(values: Counter[str]) -> bool:
            groups = len(values) <= max(values.total() // 2, 1) and max(map(len, values)) <= 60
            return groups or all(re.fullmatch(r"-?\d{1,4}(\.\d+)?", value) for value in values)

        return [
            n
            for n, values in self.metadata.items()
            if n.casefold() not in planned and not is_safe(values)
        ]

    @cached_property
    def _scales(self) -> list[str]:
        return [dimension.key for dimension in self.protocol.scales]

    @cached_property
    def _wide(self) -> list[Dimension]:
        return [d for d in self.protocol.dimensions if d.scored or d.is_ticked]

    def _scores(self, start: Row, answers: Mapping[str, Any]) -> list[Row]:
        return [
            (*start, key, score, None if score == NA else score)
            for key in self._scales
            if (score := answers.get(key)) is not None
        ]

    def _ratings(self, batch: Batch, purpose: str = Review.Purpose.STUDY) -> Iterator[Row]:
        for given in batch.counted("answers", purpose=purpose):
            yield from self._scores(given.start, given.values[0])

    def _retests(self, batch: Batch) -> Iterable[Row]:
        return self._aside(batch, Review.Purpose.RETEST)

    def _aside(self, batch: Batch, purpose: str) -> Iterable[Row]:
        return self._ratings(batch, purpose) if purpose in self._purposes else ()

    @cached_property
    def _purposes(self) -> set[str]:
        reviews = Review.objects.filter(study=self.study)
        return set(reviews.values_list("purpose", flat=True).distinct())

    def _ratings_wide(self, batch: Batch) -> Iterator[Row]:
        keys = [dimension.key for dimension in self._wide]
        for given in batch.counted("answers", *WHEN):
            answers, at, *when = given.values
            ruled_out = [key for key in keys if answers.get(key) == NA]
            scores = [None if key in ruled_out else in_one_cell(answers.get(key)) for key in keys]
            yield (*given.start, _time(at), *when, " ".join(ruled_out), *scores)

    def _final_scores(self, batch: Batch) -> Iterator[Row]:
        for name, scores, ways in batch.resolutions("scores", "ways"):
            yield from ((*row, *ways[row[3]]) for row in self._scores(name, scores))

    def _ticks(self, batch: Batch) -> Iterator[Row]:
        for given in batch.counted("answers"):
            rows = ticks(self.protocol, given.values[0], batch.criteria[given.response[0]])
            yield from ((*given.start, *row) for row in rows)

    def _preferences(self, batch: Batch) -> Iterator[Row]:
        for given, versus in batch.compared("answers", "comments"):
            answers, comments = given.values
            for row in preferences(self.protocol, answers, given.response[1], versus):
                reason = self.blind(comments.get(row[0], comments.get("", "")))
                yield (*given.response, versus, given.rater, given.group, *row, reason)

    def _guesses(self, batch: Batch) -> Iterable[Row]:
        if not (self.named and self._has_guesses):
            return []
        found = Guess.objects.filter(response__case__in=list(batch.cases))
        return sorted(
            (*batch.names[pk], *self.members[member], self.labels.get(system, ""), options)
            for pk, member, system, options in found.values_list(
                "response", "member", "system", "options"
            )
            if batch.names.get(pk) and batch.names[pk] not in batch.excluded
        )

    @cached_property
    def _has_guesses(self) -> bool:
        return Guess.objects.filter(member__study=self.study).exists()

    def _comments(self, batch: Batch) -> Iterator[Row]:
        written = [dimension.key for dimension in self.protocol.of_kind("text")]
        for given in batch.counted("comments", "answers"):
            if not (written or given.values[0]):
                continue
            answers = {key: given.values[1].get(key) for key in written}
            for key, text in sorted(
                [*given.values[0].items(), *answers.items()], key=lambda p: p[0]
            ):
                if text and not (key in written and text == NA):
                    yield (*given.response, given.rater, given.group, key, self.blind(text))

    def _flags(self, batch: Batch) -> Iterable[Row]:
        if self.protocol.adjudication.harm_panel:
            return self._referrals(batch)
        return self._flagged_in(batch.counted("answers")) if self.protocol.with_role("harm") else ()

    def _flagged_in(self, ratings: list[Given]) -> Iterator[Row]:
        for name, group in groupby(ratings, lambda given: given.response):
            answers = [given.values[0] for given in group]
            if flag := gravest_flag(self.protocol, answers):
                flagged_by = sum(flags_harm(self.protocol, each) for each in answers)
                yield (*name, flagged_by, len(answers), flag.severity, "", None, "", "")

    def _referrals(self, batch: Batch) -> Iterator[Row]:
        verdict = [f"verdict__{name}" for name in ("upheld", "severity", "reason", "note")]
        referrals = Referral.objects.filter(case__in=list(batch.cases))
        rows = referrals.values_list("response", "flagged_by", "severity", *verdict)
        found = {batch.names[pk]: rest for pk, *rest in rows if pk in batch.names}
        if not found:
            return
        flagged = [pk for pk, name in batch.names.items() if name in found]
        independent = Rating.objects.filter(
            assignment__round=0, assignment__review__response__in=flagged
        )
        rated: set[tuple[Name, str]] = {(g.response, g.rater) for g in batch.given(independent)}
        rated_by = Counter(name for name, _ in rated)
        for name in sorted(found):
            flagged_by, severity, upheld, graded, reason, note = found[name]
            finding = {True: "upheld", False: "cleared", None: ""}[upheld]
            panel = (finding, graded, reason or "", self.blind(note or ""))
            yield (*name, flagged_by, rated_by[name], severity, *panel)

    @cached_property
    def _hides_citations(self) -> bool:
        return not citations_shown(self.study)

    def as_shown(self, text: str, citations: list[Any]) -> str:
        return without_markers(text) if citations and self._hides_citations else text

    def _responses(self, batch: Batch) -> Iterator[Row]:
        endings = dict(batch.resolutions("how"))
        unresolved = "" if self.protocol.adjudication.rule == "none" else "unfinished"
        fields = ("outcome", "excluded_reason", "text", "citations")
        rows = batch.responses(*fields, *[NullIf("original", "text")] * self.named)
        for name, _, outcome, excluded, text, citations, *changed in rows:
            shown, answered = self.as_shown(text, citations), outcome == "answered"
            ended_by = endings.get(name, unresolved if answered else "")
            why = outcome.replace("_", " ")
            if self.named:
                sources = "\n".join(" ".join(filter(None, c.values())) for c in citations)
                original = text if changed[0] is None else changed[0]
                texts = (shown, "" if original == shown else original, sources)
            else:
                # How a system fails, and what it says then, can tell which one it is.
                why, texts = ("answered", (shown, "", "")) if answered else ("no answer", ("",) * 3)
            words = word_count(shown) if answered else None
            yield (*name, why, self.blind(excluded), ended_by, words, *texts)

    def case_text(self, text: str, sections: Mapping[str, str]) -> str:
        shown = [s for s in self.protocol.case_sections if not s.withheld and sections.get(s.key)]
        return "\n\n".join(filter(None, [text, *(f"{s.name}: {sections[s.key]}" for s in shown)]))

    def _cases(self, batch: Batch) -> Iterator[Row]:
        texts = ("text", "sections", "reference", "criteria")
        fields = ("code", "excluded_reason", "draw", *texts, *FACETS)
        rows = Case.objects.filter(pk__in=list(batch.cases)).values_list(*fields)
        for code, excluded, draw, text, sections, reference, criteria, *rest in sorted(
            rows, key=lambda r: r[0]
        ):
            whole, described = self.case_text(text, sections), facets(*rest)
            metadata = (described.get(name, "") for name in self.metadata)
            drawn = judged.sampled(draw, self.protocol.judging.sample_share)
            yield (
                code,
                self.blind(excluded),
                drawn,
                word_count(whole),
                whole,
                reference,
                criteria,
                *metadata,
            )

    def _raters(self) -> Iterator[Row]:
        fields = ("code", "group", "profession", "specialties", "years")
        rows = self.study.members.values_list("pk", "is_rater", *fields)
        assigned = Assignment.objects.filter(member__study=self.study)
        once_rated = set(assigned.values_list("member", flat=True).distinct())
        for pk, is_rater, code, group, profession, specialties, years in sorted(
            rows, key=lambda r: r[2]
        ):
            if is_rater or pk in once_rated:
                yield code, group, profession, "; ".join(specialties), years

    _judge_scores = staticmethod(judged.judge_scores)
    _judge_ticks = staticmethod(judged.judge_ticks)
    _judge_preferences = staticmethod(judged.judge_preferences)
    _gate_attempts = staticmethod(judged.gate_attempts)

    def _judge_flagged(self, batch: Batch) -> Iterable[Row]:
        return self._aside(batch, Review.Purpose.JUDGE_FLAGGED)

    def _audit(self) -> Iterator[Row]:
        fields = ("pk", "at", "member", "agent", "action", "subject", "detail")
        events, last = self.study.events.order_by("pk").values_list(*fields), 0
        while rows := list(events.filter(pk__gt=last)[:EVENTS_AT_ONCE]):
            last = rows[-1][0]
            for _, at, member, agent, action, subject, detail in rows:
                actor = self.members.get(member, (agent or "site admin",))[0]
                # Numbered subjects follow the order of systems, and counts can single one out.
                about = (subject, json.dumps(detail, ensure_ascii=False) if detail else "")
                yield _time(at), actor, action, *(about if self.named else ("", ""))
