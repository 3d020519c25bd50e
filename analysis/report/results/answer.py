"""The results in sentences: which system did better, by how much, how surely, how often harmful."""

from dataclasses import replace

from analysis.report.phrases import capital
from analysis.report.results.cells import level_value, listed, with_interval
from analysis.report.results.findings import Findings
from analysis.report.results.outcomes import Outcome
from analysis.report.tree import fixed, p_words
from analysis.stats import headline
from analysis.stats.base import ALPHA
from analysis.stats.comparison import Comparison, Difference, Level
from studies.words import counted

MOST_NAMED = 6
NOT_EQUIVALENCE = "This does not show that they are equally good."


def sentences(findings: Findings) -> list[str]:
    harms = [o for o in findings.rated if o.dimension and o.dimension.role == "harm"]
    lead = [primary(findings), _secondary(findings)]
    if findings.primary in findings.holm:
        # The primary outcome is a preference, so only the adjusted finding may stand first here.
        lead = [lead[1], f"Without that adjustment: {lead[0]}"]
    return [part for part in (*lead, *(_harm(findings, o) for o in harms)) if part]


def primary(findings: Findings) -> str:
    outcome = findings.primary
    if outcome in findings.not_compared:
        return f"There is no result for {outcome.name}, because {findings.not_compared[outcome]}."
    comparison = findings.comparisons[outcome]
    if len(comparison.levels) == 1:
        return _alone(findings, outcome, comparison.levels[0])
    return _Ranking(findings, outcome, comparison).sentence()


def _alone(findings: Findings, outcome: Outcome, level: Level) -> str:
    threshold = outcome.compared_at
    value = with_interval(level_value(outcome, level, bool(threshold)), bool(threshold))
    size = counted(level.n, findings.noun)
    size += f" of {counted(level.cases, 'case')}" * (level.cases < level.n)
    if threshold:
        best = outcome.low if outcome.better == "lower" else outcome.high
        (top,) = headline.shares(outcome.scores, (outcome.scores["score"] == best).to_numpy())
        at_best = with_interval(level_value(outcome, top, True), True)
        opening = f"On {outcome.title}, {level.system} scored"
        if len(outcome.levels) == 2:
            return f"{opening} {threshold} in {value} of {size}."
        return f"{opening} {best:g} in {at_best} of {size}, and {threshold} in {value}."
    why = f" There is no interval, because {level.reason}." if level.reason else ""
    return f"On {outcome.title}, {level.system} scored a mean of {value}, from {size}.{why}"


class _Ranking:
    def __init__(self, findings: Findings, outcome: Outcome, comparison: Comparison) -> None:
        self.outcome, self.unit, self.pairs = outcome, findings.unit, comparison.differences
        self.shares = comparison.method == "shares"
        # Where nobody said which end is better, say only which way the scores went.
        self.judged = outcome.ordered and not findings.dataset.inferred
        self.sign = -1 if self.shares or outcome.better == "lower" else 1
        self.levels = sorted(comparison.levels, key=lambda level: -self.sign * level.value)

    def sentence(self) -> str:
        opening, best = f"On {self.outcome.title},", self.levels[0].system
        if all(pair.p is None for pair in self.pairs):
            why = self.pairs[0].reason
            return f"{opening} {self._levels()}. No test is possible, because {why}."
        own = [self._pair(best, level.system) for level in self.levels[1:]]
        beaten = [pair for pair in own if pair.clear and self.sign * pair.value > 0]
        if beaten:
            names = listed(pair.second for pair in beaten)
            text = f"{opening} {best} {self._did()} than {names}: {self._gap(beaten[0])}."
            if close := [pair for pair in own if pair not in beaten]:
                names = listed(pair.second for pair in close)
                text += f" It cannot be told apart from {names}: {self._gap(close[0])}."
        elif clear := [pair for pair in self.pairs if pair.clear]:
            pair = max(clear, key=lambda pair: abs(pair.value))
            if self.sign * pair.value < 0:
                pair = self._pair(pair.second, pair.first)
            text = f"{opening} {pair.first} {self._did()} than {pair.second}: {self._gap(pair)}."
        else:
            text = f"{opening} the data show no clear difference between the systems: "
            text += f"{self._gap(own[-1])}. {NOT_EQUIVALENCE}"
        return f"{text} {capital(self._levels())}."

    def _did(self) -> str:
        if self.judged:
            return "did better"
        if self.shares:
            return f"had a smaller share of scores of {self.outcome.compared_at}"
        return "scored higher" if self.sign > 0 else "scored lower"

    def _levels(self) -> str:
        shown = (
            self.levels if len(self.levels) <= MOST_NAMED else self.levels[:: len(self.levels) - 1]
        )
        number = (lambda v: f"{fixed(100 * v, 1)}%") if self.shares else fixed
        parts = [
            f"{number(self.outcome.clipped(level).value)} for {level.system}" for level in shown
        ]
        values = (
            f"was {listed(parts)}" if shown is self.levels else f"ran from {' to '.join(parts)}"
        )
        if self.shares:
            return f"the share of {self.unit} scored {self.outcome.compared_at} {values}"
        return f"the {'model-adjusted mean' if self._adjusted() else 'mean'} {values}"

    def _adjusted(self) -> bool:
        """Where systems met different cases or raters, a reader's own average will not match."""
        plain = self.outcome.scores.groupby("system")["score"].mean()
        return any(abs(level.value - plain[level.system]) >= 0.005 for level in self.levels)

    def _pair(self, first: str, second: str) -> Difference:
        pair = next(p for p in self.pairs if {p.first, p.second} == {first, second})
        return pair if pair.first == first else _turned(pair)

    def _gap(self, pair: Difference) -> str:
        scale, digits = (100, 1) if self.shares else (1, 2)
        upward = pair if pair.value >= 0 else _turned(pair)
        way = "above" if pair.value >= 0 else "below"
        size = fixed(scale * upward.value, digits)
        text = f"{pair.first} was {size} points {way} {pair.second}"
        if not float(size):
            text = f"{pair.first} and {pair.second} were level"
        elif self.shares:  # Of bad scores, so that "below" alone would read as worse.
            way = "higher" if pair.value >= 0 else "lower"
            text = (
                f"the share of scores of {self.outcome.compared_at} was {size} percentage points "
                f"{way} for {pair.first} than for {pair.second}"
            )
        if upward.low is None or upward.high is None or pair.p is None:
            return f"{text}, with no test because {pair.reason}"
        low, high = fixed(scale * upward.low, digits), fixed(scale * upward.high, digits)
        return f"{text} (95% CI {low} to {high}; {p_words(pair.p)})"


def _turned(pair: Difference) -> Difference:
    low, high = (None if end is None else -end for end in (pair.high, pair.low))
    return replace(
        pair, first=pair.second, second=pair.first, value=-pair.value, low=low, high=high
    )


def _secondary(findings: Findings) -> str:
    differ = [outcome.name for outcome, p in findings.holm.items() if p < ALPHA]
    unclear = [outcome.name for outcome, p in findings.holm.items() if p >= ALPHA]
    parts = [f"differ on {listed(differ)}"] * bool(differ)
    parts += [f"show no clear difference on {listed(unclear)}"] * bool(unclear)
    opening = "On the secondary outcomes, adjusted for their number, the systems "
    return f"{opening}{', and '.join(parts)}." if parts else ""


def _harm(findings: Findings, outcome: Outcome) -> str:
    if outcome.scores.empty or not (threshold := outcome.critical):
        return ""
    levels = headline.shares(outcome.scores, threshold.marks(outcome.scores["score"]))
    levels = sorted(levels, key=lambda level: -level.value)
    parts = [
        f"{round(level.value * level.n):,} of {counted(level.n, findings.noun)} for "
        f"{level.system}, {with_interval(level_value(outcome, level, True), True)}"
        for level in levels[:MOST_NAMED]
    ]
    rest = len(levels) - len(parts)
    parts += [f"no more often for the other {rest}"] * bool(rest)
    opening = "By final scores, possible" if findings.dataset.adjudicated else "Possible"
    return f"{opening} harm ({outcome.name} scored {threshold}) was found in {'; '.join(parts)}."


def flags_besides(findings: Findings) -> str:
    """An outvoted flag leaves no trace in the final scores, even one that the panel upheld."""
    flags = findings.dataset.flags
    if flags.empty or not findings.dataset.adjudicated:
        return ""
    upheld = sum(flags["verdict"] == "upheld")
    verdicts = f", and the panel upheld {upheld:,}" if upheld else ""
    return f"As to harm, at least one rater flagged {counted(len(flags), 'response')}{verdicts}."
