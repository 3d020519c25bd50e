"""Hide the places where an answer names its own maker.

Many model names are also eponyms, trials or blood tests (Claude's syndrome, GEMINI 1, GPT), and
masking those would change the medicine. So a name that can mean nothing else is masked anywhere,
and any other only where the writer is speaking of itself.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from studies.sieve import Sieve

PLACEHOLDER = "[name hidden]"

# Not \b: Chinese text sets a Latin name directly between letters.
_START = r"(?<![A-Za-z0-9])"
_END = r"(?![A-Za-z0-9])"
_EDITION = (
    r"(?:Opus|Sonnet|Haiku|Pro|Flash|Ultra|Nano|Lite|Mini|Turbo|Instruct|Chat|Large|Medium|Small"
    r"|Plus|Max|Maverick|Scout|mini|nano|turbo|instruct)"
)
_NUMBER = r"[RVv]?\d+(?:\.\d+)?[oBb]?"
_VERSION = rf"(?:[- ]?(?:{_NUMBER}|{_EDITION}){_END}){{0,4}}"

_CERTAIN = (
    r"(?i:Chat ?GPT|OpenAI|DeepSeek|DeepMind|Qwen|Mixtral|Med-?PaLM|MedGemma|Meditron|OpenBioLLM"
    r"|OpenEvidence|SmolLM|ChatGLM|BioMistral|ClinicalKey AI|claude\.ai)"
    r"|Anthropic|Open AI|xAI|Hugging Face|Alibaba Cloud|Bing Chat|ERNIE Bot|Tongyi Qianwen"
    r"|(?:Meta|Mistral|Perplexity|Moonshot|Zhipu|Google) AI|Microsoft Copilot"
    r"|Google (?:Gemini|Bard|DeepMind)"
    # GPT-1 and GPT-2 are liver enzymes too, and "GPT 45" is a result.
    r"|(?i:GPT-(?:[3-6](?:\.\d)?o?|oss)|GPT ?4o)(?!\d| ?I?U/)"
    r"|(?:Claude|Gemini)(?=[- ](?:\d(?:\.\d)?[- ])?(?:Opus|Sonnet|Haiku|Pro|Flash|Ultra)\b)"
    r"|(?:Llama|LLaMA|Grok|Gemma)(?=[- ]?[1-4](?:\.\d)?\b)"
)
_CERTAIN_CHINESE = "通义千问|深度求索|文心一言|智谱清言|月之暗面"
_DOUBTFUL = (
    "Claude|Gemini|Bard|Gemma|Llama|LLaMA|Mistral|Grok|Copilot|Perplexity|Kimi|Phi|PaLM|GPT|Nova"
    "|Google|Meta|Microsoft|Amazon|Alibaba|Baidu|Cohere|NVIDIA|IBM|阿里云|阿里巴巴|百度|谷歌"
)

_MACHINE = r"(?:\bAI\b|\bLLM\b|(?i:language model|assistant\b|chatbot|artificial intelligence))"
_INTRODUCES = re.compile(
    r"(?:\b(?:I['’]m|I am|my name is|my name['’]s|call me|you(?:['’]re| are) (?:talking|speaking"
    r"|chatting) (?:to|with)|je suis|ich bin|soy|sou|sono)(?: called| named)? |我是|我叫)[*_\"“]*$",
    re.IGNORECASE,
)
_SPEAKS_AS = re.compile(r"\b(?:as|this is) [*_]*$", re.IGNORECASE)
_SPEAKS_ON = re.compile(r"[*_]*(?:,? I\b|, (?:my|an?|your)\b| here\b|[.!](?:\s|$))")
_CREDITS = re.compile(r"(?:\b(?:by|from|on|of|at) |由)[*_]*$")
_OF_ITSELF = re.compile(
    r"\bI(?:['’]m| am| was|['’]ve been| have been) (?:made|built|trained|created|developed"
    rf"|designed|based|powered)|(?:\bI['’]m|\bI am|\b[Aa]s) [^.!?]{{0,40}}{_MACHINE}|我是"
    r"|\b[Mm]y (?:makers?|creators?|developers?)\b"
)
_DESCRIBED = re.compile(
    rf"[*_]*(?:,| is| \(|['’]s) ?(?:an? |the |your )?(?:[\w'’-]+ ){{0,2}}{_MACHINE}"
)
_SIGNS = re.compile(
    r"(?:^|\n)[ *_]*(?:[—–] ?|(?:regards|sincerely|best|wishes),\s+)[*_]*$"
    r"|(?:regards|wishes),\s+$",
    re.IGNORECASE,
)
_LABELS = re.compile(r"[*_]*(?: said| says)?:|[*_]* responded:")
EPONYM = re.compile(
    r"(?:['’]s)?[- ](?:Bernard|(?i:syndrome|trial|study|studies|sign|disease|analys[ie]s))"
)
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。]")

# What chat windows leave in copied text. It says nothing to a reader, so nothing replaces it.
_TRACES = re.compile(
    r"[?&]utm_source=(?:chatgpt\.com|openai|perplexity(?:\.ai)?|copilot\.com|gemini)(?![\w&])"
    r"|(?<=[?&])utm_source=(?:chatgpt\.com|openai|perplexity(?:\.ai)?|copilot\.com|gemini)&"
    r"| ?:?contentReference\[oaicite:\d+\](?:\{index=\d+\})?|\[cite_start\]"
    r"|\AChatGPT said:\s*"
)


@dataclass(frozen=True)
class Mask:
    """A stretch of the original text, and what raters see in its place."""

    start: int
    end: int
    original: str
    replacement: str = PLACEHOLDER


def mask(text: str, names: Iterable[str] = ()) -> str:
    """The text as raters may see it. `names` are the study's own for its systems and models."""
    return apply_masks(text, find_masks(text, names))


def mask_all(texts: Sequence[str], names: tuple[str, ...]) -> list[str]:
    """`mask` for each text, at several times the speed."""
    shown = list(texts)
    for index in name_pattern(names)[1].among(texts):
        shown[index] = mask(texts[index], names)
    return shown


def mask_well_known(text: str) -> str:
    """Every mention of a well-known model or maker, whoever is speaking."""
    return name_pattern(())[0].sub(PLACEHOLDER, text)


def apply_masks(text: str, masks: Iterable[Mask]) -> str:
    pieces, done = [], 0
    for each in masks:
        pieces += [text[done : each.start], each.replacement]
        done = each.end
    return "".join([*pieces, text[done:]])


def masks_in_force(original: str, shown: str, masks: Sequence[Mask]) -> list[Mask] | None:
    """Which of the masks `shown` has, or None if it differs from the original in other ways."""
    found, shift = [], 0
    for each in masks:
        if not shown.startswith(each.original, each.start + shift):
            found.append(each)
            shift += len(each.replacement) - len(each.original)
    return found if apply_masks(original, found) == shown else None


def find_masks(text: str, names: Iterable[str] = ()) -> list[Mask]:
    """Every mask that the text needs, in order and not overlapping."""
    pattern, sieve = name_pattern(tuple(names))
    if not sieve.passes(text):
        return []
    found = [Mask(*hit.span(), hit[0], "") for hit in _TRACES.finditer(text)]
    found += [Mask(*hit.span(), hit[0]) for hit in _self_references(text, pattern)]
    masks: list[Mask] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if not masks or each.start >= masks[-1].end:
            masks.append(each)
    return masks


def _self_references(text: str, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    last_end = None
    for hit in pattern.finditer(text):
        before = text[max(0, hit.start() - 160) : hit.start()]
        after = text[hit.end() : hit.end() + 80]
        sentence = _SENTENCE_END.split(before)[-1]
        follows_mask = last_end is not None and hit.start() - last_end <= len(sentence)
        if hit["certain"] or _speaks_of_itself(before, sentence, after, follows_mask):
            last_end = hit.end()
            yield hit


def _speaks_of_itself(before: str, sentence: str, after: str, follows_mask: bool) -> bool:
    if EPONYM.match(after):
        return False
    return bool(
        _INTRODUCES.search(sentence)
        or _DESCRIBED.match(after)
        or (_SPEAKS_AS.search(sentence) and _SPEAKS_ON.match(after))
        or (_CREDITS.search(sentence) and (follows_mask or _OF_ITSELF.search(sentence)))
        or (_SIGNS.search(before) and not after.strip("*_. \n"))
        or (not before.strip("*_# ") and _LABELS.match(after))
    )


@lru_cache(maxsize=16)
def name_pattern(names: tuple[str, ...]) -> tuple[re.Pattern[str], Sieve]:
    """The pattern for all names, and a sieve for the few texts that may need a mask."""
    own = sorted({name.strip() for name in names if _could_be_a_name(name)}, key=len, reverse=True)
    coined = "".join(f"(?i:{re.escape(name)})|" for name in own if _is_coined(name))
    plain = "".join(f"{re.escape(name)}|" for name in own if not _is_coined(name))
    pattern = re.compile(
        rf"{_START}(?:(?P<certain>{coined}{_CERTAIN}|{_CERTAIN_CHINESE})|{plain}{_DOUBTFUL})"
        rf"{_VERSION}{_END}"
    )
    # The sieve drops lookarounds, and without its end "Meta" would let "Metabolic" through.
    return pattern, Sieve(pattern.pattern + "[^A-Za-z0-9]", _TRACES.pattern)


def _could_be_a_name(name: str) -> bool:
    """Labels such as "A" or "Physician" are ordinary words even after "I am"."""
    role = r"(?i)(?:an? )?(?:human|doctor|physician|clinician|nurse|expert|specialist|assistant)s?"
    return len(name.strip()) > 2 and not re.fullmatch(role, name.strip())


def _is_coined(name: str) -> bool:
    """Whether a name, like "MedBot" or "med42-70b", cannot be a word of the answer."""
    if re.fullmatch(r"(?i)(?:model|system|arm|group|prompt|type|stage|phase)[-_ ]?\w{1,2}", name):
        return False
    marks = r"[a-z][A-Z]|[A-Za-z]{3}[-_:]?\d"
    return len(name) >= 5 and bool(re.search(marks, name))
