"""Where a sentence may end, in any script, and the full stops that end none."""

import re
from collections.abc import Iterator
from functools import cached_property, partial

import regex


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEVER_LAST = ("mr", "mrs", "ms", "dr", "prof", "st", "vs", "e.g", "i.e", "eg", "ie", "u.s", "u.k", "cf")
_SELDOM_LAST = _words(
    "approx appr incl excl viz resp w.r.t a.k.a v mt lt sgt capt messrs mme mlle sra hr nr "
    "z.b d.h u.a bzw ca vgl ggf evtl inkl sog f.eks bl.a dvs t.ex p.ex p.ej т.е т.к напр ул"
)
"""These end a sentence only before one of `_OPENERS`, as do `et al.`, initials and titles."""
_TITLES = _words("Gov Sen Rep Gen Col Rev Pres Hon Fr Ft")
_OFTEN_LAST = _words(
    "etc dept depts govt gov't inc ltd corp co bros jr sr esp univ assn assoc ave blvd misc avg est "
    "lb lbs oz ft sq hrs yrs usw osv ecc др руб тыс млн"
)
"""These end a sentence only before a capital, as does a word with stops inside."""
_BEFORE_NUMBER = _words(
    "no nos fig figs eq eqs eqn sec sect tab ch chap vol p pp para art ref refs thm alg def app ver "
    "min max jan feb mar apr jun jul aug sep sept oct nov dec"
)
_OPENERS = _words(
    "i a an the this that these those there it its he she we they you my your our his her their but and so "
    "if in on as at for not no yes now then also however when what why how who which while because since "
    "do does did is are can all some most just even maybe please"
)
_ENDINGS = _words("com org net gov edu info html json jpeg yaml docx xlsx")

_CLOSERS = r"\"'”’)\]»"
_STOP = regex.compile(
    r"(?![A-Za-z]| [!-~])(?:"  # this rules out most places at once
    r"\n"
    # Many people type in lower case, so a capital is needed only where a stop is often no end.
    r"|[.?!](?<!\.\.)(?=\s)"
    rf"|(?:[.…]|[.?!…][{_CLOSERS}]{{1,2}})(?=[^\S\n][\"“(«„¿¡]?[\p{{Lu}}\p{{Lo}}])"
    r"|[.?!][”)](?=\p{Lu}\p{Ll})"
    r"|(?<tight>\.|(?<![?!])[?!]++)(?=\p{L})"
    r"|(?:(?![.?!])[\p{Sentence_Terminal}།༎\u037e](?<!\d．(?=\d)))"
    r"[\p{Sentence_Terminal}\ufe0f”’)\]»」』）】]*+(?:[\"'](?!\S))?"
    # The keys that stand in for Greek's question mark and for Armenian's and Hindi's full stops.
    r"|[;:|](?<=\p{Greek};|\p{Armenian}:|\p{Devanagari} ?\|)"
    # Thai has no mark, and puts a space between sentences and none between words.
    r"| (?=\p{Thai}{10})(?<=\p{Thai}{20} ))"
)
_WORD_BEFORE = regex.compile(r"(?r)(?:\p{L}\p{M}*+|(?<=\p{L})[.'](?=\p{L})){0,30}")
_WORD_AFTER = regex.compile(r"[^\S\n]*+[\"“(]?((?:\p{L}\p{M}*+){0,30})")
_NUMBER_AFTER = re.compile(r" \(?\d(?!\d?[.)] [A-Z])")
_DOTTED = regex.compile(r"\p{L}{1,2}(?:\.\p{L}{1,2})+")
_INITIAL = regex.compile(r"(?<=\p{Lu}(?:\p{Ll}+|\.) |\b(?:by|and|to|of|as) )\p{Lu}\.|\p{Lu}\. \p{Lu}\.")
_TOKEN = regex.compile(r"(?<=([!-~]{0,200}))([!-~]{0,200})")
_ADDRESS_OR_CODE = re.compile(r"[/\\@=_#{}<>]|www\.|\w\(|\.\w+\.\w|[a-z][A-Z]")
_LOWER_CASE_START = regex.compile(r"(?<=(?:^|\s)\p{Ll}{4,})[.?!] \p{Ll}")
_CAPITAL_START = regex.compile(r"\p{Ll}[.?!] \p{Lu}")
_MID_SENTENCE = regex.compile(r"(?<=[\p{L},] )")
_THAI = regex.compile(r"\p{Thai}")

_NOT_ABBREVIATED = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _NEVER_LAST)
_MAY_END = re.compile(_NOT_ABBREVIATED, re.IGNORECASE)
_SIMPLE_STOP = re.compile(
    rf"\n|[.?!](?<!\.\.)(?<!etc\.)(?i:{_NOT_ABBREVIATED})(?=\s)"
    r"|(?:[.…]|[.?!…][\"'”’)\]]{1,2})(?=[^\S\n][\"“(]?[A-Z])" + rf"(?i:{_NOT_ABBREVIATED})|[。？！]"
)


def _opens(word: str) -> bool:
    """Whether a word is one with which sentences commonly start."""
    return word.lower() in _OPENERS


def _is_clipped(word: str) -> bool:
    """Whether a word looks like an abbreviation, such as `Transp`, more than like a name."""
    return word.istitle() and 2 < len(word) < 8 and word.isascii() and word[-1] not in "aeiouy"


class _Paragraph:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def is_capitalised(self) -> bool:
        """Whether the paragraph's writer starts every sentence with a capital."""
        text = self.text
        return bool(text[0].isupper() and _CAPITAL_START.search(text) and not _LOWER_CASE_START.search(text))

    @cached_property
    def is_unspaced(self) -> bool:
        """Whether the paragraph is in lower case and never has a space after a full stop."""
        return self.text.islower() and ". " not in self.text

    def words_at(self, start: int, end: int) -> tuple[str, str]:
        """Return the word before a stop and the word after it."""
        return _WORD_BEFORE.match(self.text, 0, start)[0], _WORD_AFTER.match(self.text, end)[1]

    def abbreviates(self, stop: int) -> bool:
        """Whether the full stop at this offset belongs to an abbreviation, and ends no sentence."""
        text, (word, after) = self.text, self.words_at(stop, stop + 1)
        start, folded = stop - len(word), word.lower()
        if not _MAY_END.match(text, stop + 1):
            return True
        initial = len(word) == 1 and word != "I" and after.istitle() and _INITIAL.match(text, start)
        if initial or folded in _SELDOM_LAST or word in _TITLES or text.endswith("et al", 0, stop):
            return not (after.istitle() and _opens(after)) or text.startswith(".", stop + 3)
        if folded in _OFTEN_LAST or ("." in word and _DOTTED.fullmatch(word)):
            return not after[:1].isupper()
        within = partial(_MID_SENTENCE.match, text, start)
        if folded in _BEFORE_NUMBER and _NUMBER_AFTER.match(text, stop + 1):
            return folded != "no" or bool(word == "No" and within())
        clipped = after.islower() and (_is_clipped(word) or folded in _BEFORE_NUMBER)
        return bool(clipped and within()) and self.is_capitalised

    def ends_with_no_space(self, start: int, end: int) -> bool:
        """Whether a stop with no space ends a sentence, as in `cost less.Drivers` and not in `Amazon.Com`."""
        text, (word, after) = self.text, self.words_at(start, end)
        is_stop = text[start] == "."
        if _ADDRESS_OR_CODE.search("".join(_TOKEN.match(text, start).groups())) or after.lower() in _ENDINGS:
            return False
        opens = after.istitle() and (len(after) > 2 or _opens(after))
        if not word:
            return opens and text[start - 1 : start] in tuple(')%"”0123456789')
        if is_stop and (len(word) < 2 or self.abbreviates(start)):
            return False
        if after.islower():
            known = _opens(after) and len(after) != 2  # `.it` and `.no` are countries
            return len(word) > 2 and (known or (len(after) > 3 and (not is_stop or self.is_unspaced)))
        if after[0].isupper():
            return opens or (after.istitle() and len(after) > 1 and word.islower())
        return not _THAI.match(after)  # a script with no capitals


def stops(text: str) -> Iterator[int]:
    """Find where each sentence of a paragraph ends, except the last."""
    paragraph = _Paragraph(text)
    for stop in _STOP.finditer(text):
        if stop["tight"]:
            if paragraph.ends_with_no_space(*stop.span()):
                yield stop.end()
        elif stop[0] != "." or not paragraph.abbreviates(stop.start()):
            yield stop.end()


def simple_stops(text: str) -> Iterator[int]:
    """Find sentence ends by a simpler rule. It is frozen, since stored models and tables use it."""
    return (stop.end() for stop in _SIMPLE_STOP.finditer(text))
