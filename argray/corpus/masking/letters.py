"""Finds the names in the parts of a message that are not its argument, such as greetings and sign-offs."""

import html
import re
from collections.abc import Iterator
from itertools import groupby

from argray.corpus.masking.mentions import Mention, mentions
from argray.corpus.masking.words import folded, is_given_name, is_ordinary, tokens, word_set
from argray.corpus.text.markups.attribution import DATE, WROTE, is_attribution
from argray.corpus.text.markups.letter import (
    BYE,
    EVERYBODY,
    FIELD,
    HELLO,
    PARTICLES,
    RULE,
    TITLES,
    Context,
    parse_letter,
)

_WORD = r"[^\W\d_][\w\u0300-\u036f]*+(?:['’.-][^\W_]++)*+"
_WORDS = re.compile(rf"{_WORD}(?:\.?,? {_WORD})*+")
_NO_NAMES = TITLES | word_set(
    "am pm utc gmt cet cest est edt pst pdt cst cdt mst mdt bst jst ist "
    "uhr op mon tue tues wed thu thur thurs fri sat sun feb mar apr jun jul aug sep sept oct nov dec okt "
    "dez mai mär quoting zitat citando citeren citat originally posted on il em"
)

_HELLO = rf"{HELLO}|thanks|thank you|many thanks|danke|merci|gracias|grazie|tak"
_STARTS_OF_HELLO = frozenset((word + mark)[:3] for word in _HELLO.split("|") for mark in " ,")
_GREETING = re.compile(
    rf"[*_]*(?i:{_HELLO})(?: there| again)?,? ((?:(?:Mrs?|Ms|Dr|Prof)\. )?[^\n.!?:;(–—]{{1,60}}?)"
    rf"(?:[.!?:;\n–—]|,(?! [A-Z]\w+(?:,| and))| - |\Z)"
)
_A_CROWD = re.compile(r"[A-Z][A-Z\d]{1,4}|(?i:y['’]?all|redditors)|Ask[A-Z]\w+")
"""Matches what a post may greet that is no person: a forum's initials or name, or its readers."""
_CLOSING = re.compile(rf"(?:.*[.!?] +)?[*_]*(?i:{BYE})(?:[,.!]*[*_]*|[,!] *[-–—~]?(?P<name>[^,]{{2,50}}))")
_DASHED = re.compile(r"(?:.*[.!?] +)?\\?(?:[-–—~]{1,2} ?|/)(?P<name>[^\W\d_][^,]{1,40})")
_MARKS = re.compile(r"[ \t>]*")
_HEADER = re.compile(
    r"\*?(?i:from|to|cc|bcc|reply-to|von|an|kopie|de|à|para|van|aan|fra|til|från|till|da|от|кому"
    r"|[\w-]+-by|full[ _]name) ?:\*? (.+)"
)
_ONLY_SAYS = re.compile(rf"(.{{1,60}}?) (?:{WROTE}) ?[:：]")
_SAYS_SO = re.compile(rf":(?:{'|'.join(f'(?<={verb}:)|(?<={verb} :)' for verb in WROTE.split('|'))})")
_SHORT_LINE = re.compile(r"\n[^\n]{2,30}+(?<![.?!)])(?: *+(?:\n|\Z))|\n[A-Z]\w++\.\Z")
_LAST_NAME = re.compile(
    r"[,!~–—-] ?[A-ZÀ-ÞА-Я][\w'’-]++(?:\.? (?:[A-ZÀ-ÞА-Я][\w'’-]*+|v[ao]n|de[rn]?))*+[.!*_\s]*+\Z"
)
_POSTED_BY = re.compile(
    r"(?i:originally posted by|quote from|quoting|zitat von|citation de|posted by"
    r"|in reply to):? ([^\n:]{1,60})"
)
_DAY = re.compile(
    r"(?:\w+\.?, (?:den )?)?(?:\d\d?\.? (?:de )?[^\W\d]+\.?,? (?:de )?|\b[^\W\d]+\.? \d\d?(?:st|nd|rd"
    r"|th)?,? )\d{4}"
)
_BREAK = re.compile(r"<(?:br|/?p|/?div|/?li|/?cite)\b[^<>]{0,300}>", re.IGNORECASE)
_QUOTE_EDGE = re.compile(r"\[(/?)quote[^\[\]]{0,300}\]|<(/?)blockquote[^<>]{0,300}>", re.IGNORECASE)
_STYLE = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|font)(?: [^<>]{0,300})?>|\[/?(?:b|i|u|url|color|size)"
    r"(?:[=:][^\[\]]{0,300})?\]|\*\*",
    re.IGNORECASE,
)
_THING = re.compile(r"^(?:[A-Za-z]-[A-Za-z-]+|[a-z]+[A-Z]\w*|[A-Z]{2}\w*)$")
_NATIONAL_PHONE = re.compile(
    r"(?:\(\d{3}\)[ -]?|\b\d{3}-)\d{3}-\d{4}\b|\b(?i:tel|phone|fax|mobile?)\W{1,3}?([\d(][\d ()/.-]{6,18}\d)"
)
_DISGUISED_ADDRESS = re.compile(r"(?<=<)([\w.+-]{1,64}) \S{1,8} ((?:[\w-]{1,63}\.){1,6}[a-z]{2,6})(?=>)")
_LONGEST_LINE, _LONGEST_SIGN_OFF = 300, 80


def _is_name(words: list[str]) -> bool:
    """Whether any of the words is a given name, or is no ordinary word."""
    return any(not is_ordinary(word) or is_given_name(word) for word in tokens(" ".join(words)))


def is_thing(name: str) -> bool:
    """Tell whether a name found in a mail is that of a list, a group or a program, such as `R-devel`."""
    return bool(_THING.search(name)) or not EVERYBODY.isdisjoint(tokens(name))


def contacts_in_mail(text: str) -> Iterator[Mention]:
    """Yield phone numbers without a country code, and addresses with any word in place of the `@`."""
    for found in _NATIONAL_PHONE.finditer(text):
        yield Mention(*found.span(found.lastindex or 0), re.sub(r"\D", "", found[0]))
    for found in _DISGUISED_ADDRESS.finditer(text):
        yield Mention(*found.span(), f"{found[1]}@{found[2]}".lower())


def _is_capitalised(word: str) -> bool:
    return not word[0].islower() and folded(word.rstrip(".")) not in _NO_NAMES


def _capitalised_runs(text: str) -> Iterator[list[str]]:
    for found in _WORDS.finditer(text):
        for piece in found[0].split(","):
            for is_run, some in groupby(
                piece.split(), lambda word: _is_capitalised(word) or word in PARTICLES
            ):
                words = list(some)
                while words and words[-1] in PARTICLES:
                    words.pop()
                while words and words[0] in PARTICLES:
                    del words[0]
                if is_run and words:
                    yield words


def _names_among(text: str) -> Iterator[str]:
    """Yield each run of capitalised words that are not all ordinary."""
    return (" ".join(words) for words in _capitalised_runs(text) if len(words) < 6 and _is_name(words))


def _whole_name(text: str, is_sure: bool = False) -> Iterator[str]:
    """Yield the text if it is nothing but a name. Where `is_sure`, ordinary words or lower case will do."""
    words = text.strip(" \t.!*_\"'").split()
    if not 0 < len(words) < 5 or not _WORDS.fullmatch(name := " ".join(words)):
        return
    words = [word for word in words if word not in PARTICLES and folded(word.rstrip(".")) not in _NO_NAMES]
    if words and all(map(_is_capitalised, words)):
        if _is_name(words) or (is_sure and len(words) > 1):
            yield name[name.index(words[0]) :]
    elif is_sure and 0 < len(words) < 3 and not any(map(is_ordinary, map(folded, words))):
        yield name


def greeted(text: str) -> list[str]:
    """Return the names in a greeting with which the text starts."""
    if text.lstrip("*_")[:3].lower() not in _STARTS_OF_HELLO or not (found := _GREETING.match(text)):
        return []
    pieces, is_alone = re.split(r", (?:and )?| (?:and|und|et|og|y|&) ", found[1]), found[0][-1] in ",\n"
    pieces = [piece for piece in pieces if not _A_CROWD.fullmatch(piece)]
    return [name for piece in pieces for name in _whole_name(piece, is_alone and " " not in piece)]


def signed(lines: list[str]) -> Iterator[str]:
    """Yield the names with which some lines are signed. None of the lines may be blank."""
    last = lines[-3:]
    for line, below in zip(last, [*last[1:], ""], strict=False):
        name = re.split(r"[,|(<]| - ", below.lstrip("-–—~ "))[0]
        if closing := _CLOSING.fullmatch(line[-_LONGEST_SIGN_OFF:]):
            yield from _whole_name(
                closing["name"] or name, not closing["name"] and line[-1] == "," and " " not in name
            )
        elif line == "--" or line.startswith("_____"):
            yield from _whole_name(name)
    # Under a quotation or in a list, a dash stands before something else.
    above = lines[-2] if len(lines) > 1 else ""
    is_listed = above.endswith(('"', "”", ":")) or above.startswith(("-", "–", "—", "\\-", '"', "“"))
    if lines and not is_listed and (dashed := _DASHED.fullmatch(lines[-1][-_LONGEST_SIGN_OFF:])):
        yield from _whole_name(dashed["name"])


def may_be_signed(text: str) -> bool:
    """Rule out most texts in a small part of the time that `signed` takes."""
    end = len(text)
    return bool(_SHORT_LINE.search(text, end - 150) or _LAST_NAME.search(text, end - 40))


def beside_addresses(line: str) -> Iterator[tuple[str, str]]:
    """Yield the names in `Ann Lee <address>` and `address (Ann Lee)`, each with its address."""
    for address in (mention for mention in mentions(line) if "@" in mention.name):
        before, after = line[max(0, address.start - 80) : address.start], line[address.end :]
        if opened := re.search(r"[\"']? ?[<(\[] ?(?:mailto:)?\Z", before):
            before = before[: opened.start()]
            runs = list(_capitalised_runs(before))
            if (
                runs
                and before.endswith(name := " ".join(runs[-1][-4:]))
                and (_is_name(runs[-1]) or " " in name)
            ):
                yield name, address.name
        if shown := re.match(r" \(([^()]{2,60})\)", after):
            yield from ((name, address.name) for name in _whole_name(shown[1], is_sure=True))


def _attributed(line: str) -> Iterator[str]:
    """Yield the names in a line that is known to be an attribution."""
    for address in reversed([mention for mention in mentions(line) if "@" in mention.name]):
        line = f"{line[: address.start]};{line[address.end :]}"
    yield from _names_among(_DAY.sub(";", line))
    handle = re.search(rf"(?:^|(?:[\d,]|[AP]M) )({_WORD}(?: {_WORD}){{0,2}}) (?:[<(]|{WROTE})", line)
    yield from _whole_name(handle[1], is_sure=True) if handle else ()


def _named_in_any_line(line: str, above_a_quote: bool) -> Iterator[str]:
    """Yield the names in a greeting, after `Posted by`, or before `wrote:`."""
    yield from greeted(line + "\n")
    if found := _POSTED_BY.match(line):
        yield from _whole_name(re.split(r" on | [<(]|,| View Post", found[1])[0], is_sure=True)
    if above_a_quote and (said := _ONLY_SAYS.match(line)):
        yield from _whole_name(said[1], is_sure=True)


def _listed(header: str) -> Iterator[str]:
    """Yield the names in the value of a header such as `To:`."""
    for person in re.split(r"[;,]| (?i:on behalf of) ", re.sub(r"[<\[(][^<\[(]*?[>\])]", ";", header)):
        yield from _whole_name(person, is_sure=" " in person.strip())


def _lines(text: str) -> list[tuple[int, str]]:
    """Return each line of a forum's text that has words, without its markup and with its depth of quoting."""
    if "<" in text or "[" in text or "*" in text:
        text = _QUOTE_EDGE.sub(lambda tag: "\n\0-\n" if tag[1] or tag[2] else "\n\0+\n", text)
        text = _STYLE.sub("", _BREAK.sub("\n", text))
    lines, depth = [], 0
    for line in (html.unescape(text) if "&" in text else text).splitlines():
        marks = found[0] if (found := _MARKS.match(line)) else ""
        if line in ("\0+", "\0-"):
            depth = max(0, depth + (1 if line[1] == "+" else -1))
        elif words := line[len(marks) :].strip()[:_LONGEST_LINE]:
            lines.append((depth + marks.count(">"), words))
    return lines


def may_attribute(text: str) -> bool:
    """Tell quickly whether a text that is no mail may have a line that introduces a quote."""
    if ("[" in text and "[/" in text) or ("<" in text and "</" in text):
        return True
    return (":" in text and bool(_SAYS_SO.search(text))) or ("O" in text and "Originally " in text)


def names_in_post(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the names in a forum's text and its quotes, and whether each is the writer's own."""
    lines = _lines(text)
    for (above, _), (depth, line), (below, _) in zip(
        [(0, ""), *lines], lines, [*lines[1:], (0, "")], strict=False
    ):
        names = list(_named_in_any_line(line, below > depth or depth > above))
        if _SAYS_SO.search(line) or (line.endswith(":") and DATE.search(line)):
            names += _attributed(line) if is_attribution(line, False) else ()
        names += _listed(line[5:]) if line.startswith("From:") else ()
        yield from ((name, False) for name in names)
    for depth, run in groupby(lines, lambda line: line[0]):
        yield from ((name, not depth) for name in signed([line for _, line in run if line[-1] != ":"]))


def _signer(signature: list[str]) -> Iterator[str]:
    """Yield the name at the top of a signature, below its rule and its closing phrase."""
    for line in [line for line in signature if not RULE.fullmatch(line)][:2]:
        closing = _CLOSING.fullmatch(line)
        name = (
            (closing["name"] or "")
            if closing
            else re.split(r"[,|(<]| - | \S*[@\d]", line.lstrip("-–—~/ "))[0]
        )
        if (closing or line[-1] != ",") and (names := list(_whole_name(name, is_sure=True))):
            yield from names
            return


def names_in_mail(text: str, context: Context) -> Iterator[tuple[str, bool]]:
    """Yield the names in a mail and its quotes, and whether each is the writer's own."""
    for (depth, role), run in groupby(parse_letter(text, context), lambda line: (line.depth, line.role)):
        lines, names = [line.text[:_LONGEST_LINE] for line in run if line.text], list[str]()
        if role == "attribution":
            names += _attributed(" ".join(lines))
        elif role == "greeting":
            words = lines[0].rstrip(",:!").split()
            names += _whole_name(words[-1]) if len(words) == 1 or is_given_name(folded(words[-1])) else ()
        elif role == "header" and (first := next(filter(None, map(FIELD.fullmatch, lines)), None)):
            names += _listed(first[2]) if len(first[2]) < 60 and not DATE.search(first[2]) else ()
        for line in lines:
            names += _named_in_any_line(line, above_a_quote=True)
            names += _listed(header[1]) if (header := _HEADER.fullmatch(line)) else ()
        if role == "text" and lines and lines[-1].endswith(":") and lines[-1].count(" ") < 3:
            names += (
                _names_among(lines[-1]) if not lines[-1].istitle() and lines[-1].split()[-1].istitle() else ()
            )
        yield from ((name, False) for name in names)
        signers = _signer(lines) if role == "signature" else signed(lines) if role == "text" else ()
        yield from ((name, not depth) for name in signers)
