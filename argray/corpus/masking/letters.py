"""The names in the parts of a message that are not its argument: greetings, attributions and sign-offs."""

import html
import re
from collections.abc import Iterator
from itertools import groupby

from argray.corpus.masking.mentions import mentions
from argray.corpus.masking.words import folded, is_given_name, is_ordinary, is_proper, tokens, word_set

_WORD = r"[^\W\d_][\w\u0300-\u036f]*+(?:['’.-][^\W_]++)*+"
_WORDS = re.compile(rf"{_WORD}(?:\.?,? {_WORD})*+")
_PARTICLES = word_set("van von der den de del della di da dos du la le bin ibn al el ter ten af")
_NO_NAMES = word_set(
    "mr mrs ms dr prof sir herr frau am pm utc gmt cet cest est edt pst pdt cst cdt mst mdt bst jst ist "
    "uhr op mon tue tues wed thu thur thurs fri sat sun feb mar apr jun jul aug sep sept oct nov dec okt "
    "dez mai mär quoting zitat citando citeren citat originally posted on il em"
)

_HELLO = (
    r"hi|hello|hey|hiya|dear|greetings|good (?:morning|afternoon|evening)|hallo|liebe[rs]?|moin|servus"
    r"|guten tag|sehr geehrter?|hej|hei|kære|hoi|beste|bonjour|bonsoir|salut|chere?|chère|hola|estimad[oa]"
    r"|querid[oa]|ciao|car[oa]|olá|oi|prezad[oa]|привет|здравствуйте|thanks|thank you|many thanks|danke"
    r"|merci|gracias|grazie|tak"
)
_STARTS_OF_HELLO = frozenset((word + mark)[:3] for word in _HELLO.split("|") for mark in " ,")
_GREETING = re.compile(
    rf"[*_]*(?i:{_HELLO})(?: there| again)?,? ((?:(?:Mrs?|Ms|Dr|Prof)\. )?[^\n.!?:;(–—]{{1,60}}?)"
    rf"(?:[.!?:;\n–—]|,(?! [A-Z]\w+(?:,| and))| - |\Z)"
)
_A_CROWD = re.compile(r"[A-Z][A-Z\d]{1,4}|(?i:y['’]?all|redditors)|Ask[A-Z]\w+")
"""Whom a post greets that is no person: a forum by its initials or name, or its readers."""
_BYE = (
    r"(?:(?:with |all the |my )?(?:best|kind(?:est)?|warm(?:est)?|many) )?(?:regards|wishes|thanks)"
    r"|cheers|best"
    r"|all the best|sincerely|yours(?: \w+)?|thank you|thanks (?:again|in advance|a lot)|thx|tia|hth|br"
    r"|greetings"
    r"|respectfully|take care|signed|warmly|(?:mit )?(?:\w+ )?gr(?:ü|ue|u)(?:ß|ss)(?:en?)?|mfg|lg|vg|mvh|vh"
    r"|(?:med )?(?:\w+ )?(?:hilsen|hälsningar|groet(?:en|jes)?)|(?:bien )?cordialement|amicalement|merci"
    r"|(?:un )?saludos?|atentamente|(?:\w+ )?saluti|ciao|abraços?|atenciosamente|с уважением"
)
_CLOSING = re.compile(rf"(?:.*[.!?] +)?[*_]*(?i:{_BYE})(?:[,.!]*[*_]*|[,!] *[-–—~]?(?P<name>[^,]{{2,50}}))")
_DASHED = re.compile(r"(?:.*[.!?] +)?\\?(?:[-–—~]{1,2} ?|/)(?P<name>[^\W\d_][^,]{1,40})")
_SIGNATURE = re.compile(r"--|_{5,}")
_MARKS = re.compile(r"(?:[ \t]*(?:>|\|(?= )|&gt;|(?<![^\s>])[^\W\d]{1,20}>(?= )))*[ \t]*")
_INITIALS = re.compile(r"([^\W\d]+)>")
_HEADER = re.compile(
    r"\*?(?i:from|to|cc|bcc|reply-to|von|an|kopie|de|à|para|van|aan|fra|til|från|till|da|от|кому"
    r"|[\w-]+-by) ?:\*? (.+)"
)
_WROTE = (
    r"wrote|writes|said|says|schrieb|skrev|skriver|schreef|a écrit|escribió|escreveu|ha scritto|napisał"
    r"|napsal"
    r"|kirjoitti|пишет|писал|написал|写道"
)
_SAYS = re.compile(rf"(?<!\w)(?:{_WROTE})(?:\(\w\)|a|а)?(?!\w)")
_ONLY_SAYS = re.compile(rf"(.{{1,60}}?) (?:{_WROTE}) ?[:：]")
_SAYS_SO = re.compile(rf":(?:{'|'.join(f'(?<={verb}:)|(?<={verb} :)' for verb in _WROTE.split('|'))})")
_SHORT_LINE = re.compile(r"\n[^\n]{2,30}+(?<![.?!)])(?: *+(?:\n|\Z))|\n[A-Z]\w++\.\Z")
_LAST_NAME = re.compile(
    r"[,!~–—-] ?[A-ZÀ-ÞА-Я][\w'’-]++(?:\.? (?:[A-ZÀ-ÞА-Я][\w'’-]*+|v[ao]n|de[rn]?))*+[.!*_\s]*+\Z"
)
_CONTACT = re.compile(r"@|://|www\.|\d{3}")
_POSTED_BY = re.compile(
    r"(?i:originally posted by|quote from|quoting|zitat von|citation de|posted by"
    r"|in reply to):? ([^\n:]{1,60})"
)
_DATED = re.compile(r"\d:\d\d|\d[/.-]\d\d?[/.-]\d|\b(?:19|20)\d\d\b")
_CLOCK = re.compile(r"\d:\d\d|\d[/.-]\d\d?[/.-]\d")
_DAY = re.compile(
    r"(?:\w+\.?, (?:den )?)?(?:\d\d?\.? (?:de )?[^\W\d]+\.?,? (?:de )?|\b[^\W\d]+\.? \d\d?(?:st|nd|rd"
    r"|th)?,? )\d{4}"
)
_CUT = re.compile(r"[\[(<]?(?:\.\.\.|…|snip\w*)[\])>]?|")
_BREAK = re.compile(r"<(?:br|/?p|/?div|/?li|/?cite)\b[^<>]{0,300}>", re.IGNORECASE)
_QUOTE_EDGE = re.compile(r"\[(/?)quote[^\[\]]{0,300}\]|<(/?)blockquote[^<>]{0,300}>", re.IGNORECASE)
_STYLE = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|font)(?: [^<>]{0,300})?>|\[/?(?:b|i|u|url|color|size)"
    r"(?:[=:][^\[\]]{0,300})?\]|\*\*",
    re.IGNORECASE,
)
_LONGEST_LINE, _LONGEST_SIGN_OFF = 300, 80


def _is_name(words: list[str]) -> bool:
    return any(not is_ordinary(word) or is_given_name(word) for word in tokens(" ".join(words)))


def _is_capitalised(word: str) -> bool:
    return not word[0].islower() and folded(word.rstrip(".")) not in _NO_NAMES


def _capitalised_runs(text: str) -> Iterator[list[str]]:
    for found in _WORDS.finditer(text):
        for piece in found[0].split(","):
            for is_run, some in groupby(
                piece.split(), lambda word: _is_capitalised(word) or word in _PARTICLES
            ):
                words = list(some)
                while words and words[-1] in _PARTICLES:
                    words.pop()
                while words and words[0] in _PARTICLES:
                    del words[0]
                if is_run and words:
                    yield words


def _names_among(text: str) -> Iterator[str]:
    """Each run of capitalised words that are not all ordinary."""
    return (" ".join(words) for words in _capitalised_runs(text) if len(words) < 6 and _is_name(words))


def _whole_name(text: str, is_sure: bool = False) -> Iterator[str]:
    """The text, if it is nothing but a name. Where `is_sure`, ordinary words or lower case will do."""
    words = text.strip(" \t.!*_\"'").split()
    if not 0 < len(words) < 5 or not _WORDS.fullmatch(name := " ".join(words)):
        return
    words = [word for word in words if word not in _PARTICLES and folded(word.rstrip(".")) not in _NO_NAMES]
    if words and all(map(_is_capitalised, words)):
        if _is_name(words) or (is_sure and len(words) > 1):
            yield name[name.index(words[0]) :]
    elif is_sure and 0 < len(words) < 3 and not any(map(is_ordinary, map(folded, words))):
        yield name


def greeted(text: str) -> list[str]:
    """The names in a greeting with which the text starts."""
    if text.lstrip("*_")[:3].lower() not in _STARTS_OF_HELLO or not (found := _GREETING.match(text)):
        return []
    pieces, is_alone = re.split(r", (?:and )?| (?:and|und|et|og|y|&) ", found[1]), found[0][-1] in ",\n"
    pieces = [piece for piece in pieces if not _A_CROWD.fullmatch(piece)]
    return [name for piece in pieces for name in _whole_name(piece, is_alone and " " not in piece)]


def signed(lines: list[str], in_mail: bool) -> Iterator[str]:
    """The names with which some lines are signed. None of the lines is blank."""
    last = lines[-(12 if in_mail else 3) :]
    for line, below in zip(last, [*last[1:], ""], strict=False):
        if closing := _CLOSING.fullmatch(line[-_LONGEST_SIGN_OFF:]):
            if closing["name"]:
                yield from _whole_name(closing["name"])
            else:
                name = re.split(r"[,|(<]", below.lstrip("-–—~ "))[0]
                yield from _whole_name(name, in_mail or (line[-1] == "," and " " not in name))
        elif _SIGNATURE.fullmatch(line):
            yield from _whole_name(re.split(r"[,|(<]| - ", below)[0], in_mail)
        elif in_mail and below and line.count(" ") in (1, 2) and _CONTACT.search(last[-1]):
            yield from _whole_name(line) if line[-1].isalpha() else ()  # the top of a signature with no mark
    if not lines:
        return
    # Under a quotation or in a list, a dash stands before something else.
    above = lines[-2] if len(lines) > 1 else ""
    if not above.endswith(('"', "”", ":")) and not above.startswith(("-", "–", "—", "\\-", '"', "“")):
        if dashed := _DASHED.fullmatch(lines[-1][-_LONGEST_SIGN_OFF:]):
            yield from _whole_name(dashed["name"])
        elif in_mail and above and lines[-1][-1] not in ".!":
            yield from _whole_name(lines[-1])


def may_be_signed(text: str) -> bool:
    """Few texts pass this test, which takes a small part of the time that `signed` does."""
    end = len(text)
    return bool(_SHORT_LINE.search(text, end - 150) or _LAST_NAME.search(text, end - 40))


def beside_addresses(line: str) -> Iterator[tuple[str, str]]:
    """The names in `Ann Lee <address>` and `address (Ann Lee)`, each with its address."""
    for address in (each for each in mentions(line) if "@" in each.name):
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


def _attributed(line: str, above_a_quote: bool, in_mail: bool) -> Iterator[str]:
    """The names in a line that introduces a quote, which is known by its shape in any language."""
    if found := _POSTED_BY.match(line):
        yield from _whole_name(re.split(r" on | [<(]|,| View Post", found[1])[0], is_sure=True)
    addresses = [each for each in mentions(line) if "@" in each.name]
    verb, introduces = _SAYS.search(line), line.endswith((":", "："))
    if in_mail:
        signs = sum(map(bool, (verb, introduces, above_a_quote, addresses, _DATED.search(line))))
        is_attribution = signs > 2 or (above_a_quote and bool(addresses) and len(line.split()) < 8)
    else:
        is_attribution = bool(
            verb and introduces and (addresses or _CLOCK.search(line) or line.startswith("On "))
        )
        is_attribution &= bool(_DATED.search(line) or addresses)
    if is_attribution:
        for address in reversed(addresses):
            line = f"{line[: address.start]};{line[address.end :]}"
        yield from _names_among(_DAY.sub(";", line))
        handle = re.search(rf"(?:[\d,]|[AP]M) ({_WORD}(?: {_WORD})?) (?:[<(]|{_WROTE})", line)
        yield from _whole_name(handle[1], is_sure=True) if handle else ()
    if (above_a_quote or in_mail) and (said := _ONLY_SAYS.match(line)):
        yield from _whole_name(said[1], is_sure=True)
    elif above_a_quote and in_mail and introduces and line.count(" ") < 4 and " the " not in line:
        yield from _names_among(line)


def _lines(text: str) -> list[tuple[int, str]]:
    """Each line that has words, without its markup and with its depth of quoting."""
    if "<" in text or "[" in text or "*" in text:
        text = _QUOTE_EDGE.sub(lambda tag: "\n\0-\n" if tag[1] or tag[2] else "\n\0+\n", text)
        text = _STYLE.sub("", _BREAK.sub("\n", text))
    lines, depth = [], 0
    for line in (html.unescape(text) if "&" in text else text).splitlines():
        marks = found[0] if (found := _MARKS.match(line)) else ""
        if line in ("\0+", "\0-"):
            depth = max(0, depth + (1 if line[1] == "+" else -1))
        elif not _CUT.fullmatch(words := line[len(marks) :].strip()):
            lines.append((depth + marks.count(">") + marks.count("|"), words))
    return lines


def may_attribute(text: str) -> bool:
    """Whether a text that is no mail may have a line that introduces a quote."""
    if ("[" in text and "[/" in text) or ("<" in text and "</" in text):
        return True
    return (":" in text and bool(_SAYS_SO.search(text))) or ("O" in text and "Originally " in text)


def names_in_lines(text: str, in_mail: bool) -> Iterator[tuple[str, bool]]:
    """The names in a text as it was written, quoted parts included, and whether each is the writer's own."""
    lines = _lines(text)
    neighbours = zip([(0, ""), *lines], lines, [*lines[1:], (0, "")], strict=False)
    for (depth_above, above), (depth, line), (depth_below, below) in neighbours:
        if len(line) > _LONGEST_LINE:
            line = line[:_LONGEST_LINE] + "…"
        names = list(_attributed(line, depth_below > depth or depth > depth_above, in_mail))
        if in_mail and depth == depth_below and below.endswith(":") and _CLOCK.search(line):  # it was wrapped
            names += _attributed(f"{line} {below[:_LONGEST_LINE]}", False, in_mail)
        if (in_mail or line.startswith("From:")) and (header := _HEADER.fullmatch(line)):
            for person in re.split(
                r"[;,]| (?i:on behalf of) ", re.sub(r"[<\[(][^<\[(]*?[>\])]", ";", header[1])
            ):
                names += _whole_name(person, is_sure=" " in person.strip())
        if in_mail and line.endswith((",", ":")) and (not above or depth != depth_above):
            names += _whole_name(line[:-1])
        names += greeted(line + "\n")
        yield from ((name, False) for name in names)
    is_own = True  # below a block of headers stands somebody else's mail, with no marks
    for (depth, is_header), some in groupby(lines, lambda each: (each[0], bool(_HEADER.fullmatch(each[1])))):
        written = [line for _, line in some]
        while written and (written[-1].endswith(":") or written[-1].startswith(("---", "___"))):
            written.pop()
        is_own &= not is_header
        yield from ((name, is_own and not depth) for name in signed(written, in_mail))
    for marks in {found[0] for line in text.splitlines() if in_mail and (found := _MARKS.match(line))}:
        yield from ((name, False) for name in _INITIALS.findall(marks) if not is_proper(folded(name)))
