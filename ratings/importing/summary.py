"""What an import did."""

from dataclasses import dataclass, field

from studies.words import counted, listed


@dataclass
class Summary:
    #: Under "case", "response", "rater" or "rating": how many are new, and how many were known.
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        new = [counted(new, noun) for noun, (new, _) in self.counts.items() if new]
        known = [counted(known, noun) for noun, (_, known) in self.counts.items() if known]
        added = f"Added {listed(new)}." if new else "Nothing new was added."
        return f"{added} The study already had {listed(known)}." if known else added

    def __str__(self) -> str:
        return "\n".join([self.sentence, *self.notes])
