"""Tells a mail's text from its greetings, attributions, copied headers, signatures and notices.

The e-mail markup cuts those parts, and masking takes names from them. They are known by their shape and by
the thread's names. The few known phrases are one sign among others.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile, groupby, takewhile
from typing import Literal, NamedTuple

from argray.corpus.masking.words import folded, is_given_name, is_ordinary, word_set
from argray.corpus.text.characters import visible
from argray.corpus.text.markups.attribution import DATE, has_address, is_attribution
from argray.corpus.text.markups.plain import AMOUNT, NEVER_A_QUOTE

Role = Literal["text", "greeting", "attribution", "header", "signature", "notice"]

HELLO = (
    r"hi|hello|hey|hiya|dear|greetings|good (?:morning|afternoon|evening)|hallo|liebe[rs]?|moin|servus"
    r"|guten tag|sehr geehrter?|hej|hei|kære|hoi|beste|bonjour|bonsoir|salut|chere?|chère|hola|estimad[oa]"
    r"|querid[oa]|ciao|car[oa]|olá|oi|prezad[oa]|привет|здравствуйте"
)
BYE = (
    r"(?:many )?(?:thanks|thank you) (?:again|in advance|a lot|very much)|"
    r"(?:(?:with |all the |my )?(?:(?:very )?best|kind(?:est)?|warm(?:est)?|many) )?(?:regards|wishes|thanks)"
    r"|cheers|best|all the best|sincerely|yours(?: \w+)?|thank you|thx|tia"
    r"|hth|hope (?:this|that|it) helps|br|greetings|respectfully|take care|signed|warmly|mfg|lg|vg|mvh|vh"
    r"|(?:mit )?(?:\w+ )?gr(?:ü|ue|u)(?:ß|ss)(?:en?)?"
    r"|(?:med )?(?:\w+ )?(?:hilsen|hälsningar|groet(?:en|jes)?)"
    r"|(?:bien )?cordialement|amicalement|merci|(?:un )?saludos?|atentamente|(?:\w+ )?saluti|ciao|abraços?"
    r"|atenciosamente|с уважением|よろしくお願い(?:いた)?します"
)
PARTICLES = word_set("van von der den de del della di da dos du la le bin ibn al el ter ten af")
TITLES = word_set("mr mrs ms dr prof sir herr frau")
RULE = re.compile(r"--|[-_=*#~.+][-_=*#~.+ ]{4,}")
CONTACT = re.compile(r"\w@\w|://|www\.|\w at [\w-]+\.\w|\d{3}\)?[ .-]\d{3}|\+ ?\d\d?[ (-]")
FIELD = re.compile(r"\*?([^\W\d][\w -]{0,19}?)\s?[:：](?!//)\*?\s*(.*)")
LONGEST_SIGNATURE, _LONGEST_LINE = 15, 300
"""A signature has at most 15 lines, and only the first 300 characters of a line are judged."""

_MARK = re.compile(
    r"[ \t]*(?:(?P<initials>[^\W\d][\w.-]{0,19})>(?=[\s>]|$)|>|\|(?=[\s>|]|$)(?![^\w\n]*+\w.*\|\s*$))"
)
_NO_MARK = re.compile(rf"{NEVER_A_QUOTE}|{AMOUNT}|>From ")
_WRAPPED_ADDRESS = re.compile(r"(<[^<>\n]{3,80})\n[> ]*>( ?[^\n<>]{0,40}:)$", re.MULTILINE)
_IMAGE = re.compile(r"\[(?:cid|image):[^\[\]]{0,200}\]")
_NOTICE = re.compile(
    r"^(?:-{5,} ?next part ?-{5,}(?:\n.*\.\.\.(?:\n\w+ ?:.*)+$(?<!:))?"
    r"|.*\.\.\.\n(?:[^\n:]++:.*+\n){0,6}(?i:url) ?:\s*<?http\S+/attachment.*"
    r"|\[\[\w+ [\w /-]+\]\]|[.…]{3,4}|-{5}\w+ \w+-{5}"
    r"|This (?:message is|is a multi-part message) in MIME format(?:.+\n){0,2}?.*(?:tools|(?<=format))\."
    r"|\[[^\[\]\n]*(?:removed|deleted|stripped)[^\[\]\n]*\]"
    r"|[\[(<]? ?(?:\.\.\.+|…|(?i:snip\w*)) ?[\])>]|<[\w .-]+\.\w{3,4}>|-+BEGIN PGP SIGNED.*(?:\nHash:.*)?"
    r"|\W*[A-Z]{7,9}\W.{0,30}(?i:mail|message).*(?:from outside|from an external).*(?:(?<![.!])\n.+){0,3}"
    r"|-+BEGIN PGP SIGNATURE(?:.*\n){1,40}?-+END PGP.*)$",
    re.MULTILINE,
)
EVERYBODY = word_set("all everyone everybody folks colleagues friends list team group")
_FROM = word_set("from von de van fra fran da od от")
_BANNER = re.compile(r"[-_=]{2,}[^-_=]*[-_=]{2,}|[\w ]{15,40}:")
_WORD = re.compile(r"[^\W\d_]+(?:[?\ufffd]+[^\W\d_]+)*")
_GREETING = re.compile(rf"\W*(?i:{HELLO})\b(?:,? [\w.'’?-]+){{0,4}}\W*")
_CLOSING = re.compile(rf"(?:\W*(?i:{BYE}|and)\b)+\W*")
_DEVICE = re.compile(
    r"(?:\S+ ){1,6}(?:iPhone|iPad|Android|iOS|BlackBerry|Samsung)(?: \w+){0,3}(?: ?<http\S+>)?"
    r"|Sent (?:from my|with Proton) .{1,50}"
)
_SMALL_PRINT = re.compile(
    r"mailing list|unsubscribe|listinfo|disclaimer|confidential|recipient", re.IGNORECASE
)
_POSTSCRIPT = re.compile(r"\W?(?i:p\.? ?(?:p\.? ?)?s|n\.?b)\b|\[\d\]")
_CODE = re.compile(r"<-|[{};]$| = |[a-z]\(\S|@@")
_STOPS = (".", "?", "!", "。", "？", "！")


def name_words(names: Iterable[str]) -> frozenset[str]:
    """Return the words and initials of some names, also as an archive spells them that has only ASCII."""
    found = set()
    for name in names:
        parts = _WORD.findall(name.partition("@")[0])
        found |= {*map(folded, parts), *(re.sub(r"[^ -~]", "?", part.lower()) for part in parts)}
        if len(initials := "".join(folded(part)[:1] for part in parts)) > 1:
            found |= {initials, initials[0] + initials[-1]}
    return frozenset(found)


class Context(NamedTuple):
    """Holds what the thread tells about a mail. The names are as `name_words` gives them."""

    writer: frozenset[str] = frozenset()
    people: frozenset[str] = frozenset()
    subject: str = ""


NO_CONTEXT = Context()


@dataclass(slots=True)
class LetterLine:
    text: str
    depth: int
    """Counts how many times the line has been quoted."""
    role: Role = "text"
    is_indented: bool = False
    is_delimiter: bool = False
    """Says that the line is `-- `, the standard mark of a signature."""


def _assign(lines: Iterable[LetterLine], role: Role) -> None:
    for line in lines:
        line.role = role


def _unmarked(text: str, people: frozenset[str]) -> Iterator[LetterLine]:
    """Take the quote marks off each line: `>`, a bar, or initials as in `AL>`."""
    rows = _WRAPPED_ADDRESS.sub(r"\1>\2", _IMAGE.sub("", visible(text))).split("\n")
    for above, row, below in zip(["", *rows], rows, [*rows[1:], ""], strict=False):
        depth = at = 0
        if not _NO_MARK.match(row) or above.startswith(">") or below.startswith(">"):
            while depth < 40 and (mark := _MARK.match(row, at)):
                name = mark["initials"]  # `R>` and `mysql>` are prompts
                if name and not (len(name) > 1 and (name[0].isupper() or folded(name) in people)):
                    break
                depth, at = depth + 1, mark.end()
        rest = row[at + (not depth and row.startswith(">From ")) :]
        yield LetterLine(" ".join(rest.split()), depth, "text", rest.startswith(("  ", "\t")), rest == "-- ")


def _rejoin_spills(lines: list[LetterLine]) -> None:
    """Give back to a quote the last words of a line, which a client has wrapped without a mark."""
    for above, line, below in zip(lines, lines[1:], lines[2:], strict=False):
        is_cut_short = len(above.text) > 55 and (above.text[-1].isalnum() or above.text[-1] == ",")
        is_spill = 0 < len(line.text) < 25 and line.text[0].islower() and is_cut_short
        if is_spill and line.depth < above.depth == below.depth:
            line.depth = above.depth


def _mark_notices(lines: list[LetterLine]) -> None:
    """Mark what an archive or a program has added, such as the notice of a removed attachment."""
    text, row, at = "\n".join(line.text[:_LONGEST_LINE] for line in lines), 0, 0
    for found in _NOTICE.finditer(text):
        row, at = row + text.count("\n", at, found.start()), found.start()
        _assign(lines[row : row + found[0].count("\n") + 1], "notice")


def _count_names(text: str, names: frozenset[str]) -> int:
    return sum(len(word) > 1 and folded(word) in names for word in _WORD.findall(text))


def _fields(lines: list[LetterLine], start: int) -> dict[int, re.Match[str]]:
    """Return the `Label: value` lines that follow each other from `start` on, by row."""
    fields: dict[int, re.Match[str]] = {}
    for row in range(start, min(len(lines), start + 40)):
        gap = [line.text for line in lines[max(fields, default=row) + 1 : row]]
        is_spaced = not lines[min(start + 1, row)].text  # HTML puts a blank line after each header
        if (
            lines[row].depth != lines[start].depth
            or len(gap) > 8
            or (not all(gap) and (any(gap) or not is_spaced))
        ):
            break
        if found := FIELD.fullmatch(lines[row].text[:_LONGEST_LINE]):
            fields[row] = found
    return fields


def _header_block(lines: list[LetterLine], start: int, context: Context) -> range | None:
    """Return the rows of the copied headers that begin at `start`, with the rule or banner above them."""

    def is_sender(field: re.Match[str]) -> bool:
        return folded(field[1]).split()[0] in _FROM

    def has_person(field: re.Match[str]) -> bool:
        return has_address(field[2]) or _count_names(field[2], context.people) > 1

    if not (first := FIELD.fullmatch(lines[start].text[:_LONGEST_LINE])):
        return None
    above = next((row for row in range(start - 1, max(-1, start - 4), -1) if lines[row].text), start)
    has_banner = lines[above].depth == lines[start].depth and bool(_BANNER.fullmatch(lines[above].text[:100]))
    if not (is_sender(first) or has_banner or has_person(first)) or len(rows := _fields(lines, start)) < 2:
        return None
    fields = rows.values()
    signs = any(map(is_sender, fields)) + min(2, sum(map(has_person, fields))) + has_banner
    signs += any(DATE.search(field[2]) for field in fields)
    signs += len(context.subject) > 3 and any(field[2].endswith(context.subject) for field in fields)
    is_copy = signs > 2 or (is_sender(first) and has_banner)
    return range(above if has_banner else start, max(rows) + 1) if is_copy else None


def _header_table(lines: list[LetterLine], start: int, context: Context) -> range | None:
    """Return the rows of headers as Lotus Notes copies them: the sender, a date, and at last the subject."""
    if not (lines[start].text.endswith(">") and len(context.subject) > 3 and has_address(lines[start].text)):
        return None
    if not any(len(line.text) < 25 and DATE.search(line.text) for line in lines[start + 1 : start + 3]):
        return None
    ends = (row for row, line in enumerate(lines[start : start + 25]) if line.text.endswith(context.subject))
    return next((range(start, start + row + 1) for row in ends), None)


def _attribution(
    lines: list[LetterLine], end: int, above_a_quote: bool, people: frozenset[str]
) -> range | None:
    """Return the rows of the attribution, wrapped or not, that ends just before `end`."""
    start, text = end - 1, lines[end - 1].text
    while start > max(0, end - 3) and (above := lines[start - 1]).role == "text" and len(text) < 200:
        is_whole = (
            DATE.search(text)
            and (has_address(text) or _count_names(text, people) > 1)
            and not text[0].islower()
        )
        has_part = len(above.text) < 200 and (DATE.search(above.text) or has_address(above.text))
        if (
            is_whole
            or not has_part
            or above.depth < lines[start].depth
            or re.search(r"[^\W\d]{5}[.?!]$", above.text)
        ):
            break
        start, text = start - 1, f"{above.text} {text}"
    for first, words in ((start, text), (end - 1, lines[end - 1].text)):
        if is_attribution(words, above_a_quote, _count_names(words[:_LONGEST_LINE], people)):
            return range(first, end)
    return None


def _mark_introductions(lines: list[LetterLine], context: Context) -> None:
    """Find attributions and copied headers. What follows one with no quote marks is a quote all the same."""
    rows = [row for row, line in enumerate(lines) if line.text and line.role == "text"]
    copy_start = len(lines)
    last_quoted = max((row for row in rows if lines[row].depth), default=-1)
    for row, next_row in zip(rows, [*rows[1:], None], strict=False):
        if (line := lines[row]).role != "text":
            continue
        above_a_quote = next_row is not None and lines[next_row].depth not in range(line.depth + 1)
        if block := _header_block(lines, row, context) or _header_table(lines, row, context):
            _assign(lines[block.start : block.stop], "header")
            below = next((below for below in lines[block.stop : block.stop + 5] if below.text), line)
            if not line.depth and not below.depth:
                copy_start = min(copy_start, block.stop)
        elif (above_a_quote or line.text.endswith((":", "：", "---"))) and (
            found := _attribution(lines, row + 1, above_a_quote, context.people)
        ):
            has_banner = found.start > 0 and lines[found.start - 1].text.endswith("---")
            _assign(lines[found.start - has_banner : found.stop], "attribution")
            if not line.depth and next_row and not above_a_quote and row < copy_start:
                if lines[next_row].is_indented:
                    for copied in lines[next_row:]:
                        if copied.text and not (copied.is_indented or copied.depth):
                            break
                        copied.depth += 1
                elif last_quoted < row and any(
                    own.role == "text" and own.text.count(" ") > 3 for own in lines[: min(row, 50)]
                ):
                    copy_start = next_row
    for line in lines[copy_start:]:
        line.depth += 1


def _is_name(text: str, names: frozenset[str], guess: bool = False) -> bool:
    """Tell whether a text is only a name: one of `names`, or with `guess` any that looks like one."""
    parts = [word for word in _WORD.findall(text) if folded(word) not in TITLES and word not in PARTICLES]
    if not 0 < len(parts) < 6 or re.search(r'[\d(){}=<>$":;]|\w{7}\?$', text):
        return False
    words = list(map(folded, parts))
    known = [
        word in names or (len(word) > 2 and any(name.startswith(word) for name in names)) for word in words
    ]
    is_rare = any(is_given_name(word) or not is_ordinary(word) for word in words)
    if any(known) and all(is_known or len(word) == 1 for word, is_known in zip(words, known, strict=True)):
        return is_rare or (not text.endswith(_STOPS) and not names.isdisjoint(words))
    is_capitalised = all(word[0].isupper() and (len(word) < 3 or not word.isupper()) for word in parts)
    return len(parts) < 4 and is_capitalised and is_rare and (guess or (any(known) and len(parts) > 1))


def _is_greeting(text: str, people: frozenset[str]) -> bool:
    """Tell whether a line, which must be the first of a mail or a quote, is only a greeting."""
    parts = _WORD.findall(text)
    if not 0 < len(parts) < 7 or re.search(r"[=(){}]|\?$", text):
        return False
    if _GREETING.fullmatch(text):
        return len(parts) < 3 or text[-1] in ",:!" or parts[1].istitle() or parts[-1].istitle()
    if text[-1] in ",，" and len(parts) < 5:
        is_foreign = not any(len(word) > 2 and is_ordinary(folded(word)) for word in parts) and len(text) > 4
        return is_foreign or _is_name(parts[-1], people | EVERYBODY, guess=True)
    return _is_name(text.rstrip(":!："), people) or (
        text[-1] == "!" and len(parts) == 2 and _is_name(parts[1], people)
    )


def _is_prose(lines: list[str]) -> bool:
    """Tell sentences from the lines of a business card, in which few words are in lower case."""
    parts = [
        word for line in lines for word in line.split() if word.rstrip(".,?!").isalpha() and word != "at"
    ]
    return sum(word.islower() for word in parts) > max(2, len(parts) / 2) or any(
        len(word) > 25 for word in parts
    )


def _is_card(lines: list[str]) -> bool:
    """Tell whether some lines are a block of contact details, like a business card."""
    return len(lines) <= LONGEST_SIGNATURE and bool(CONTACT.search(" ".join(lines))) and not _is_prose(lines)


def _names_writer(line: str, writer: frozenset[str], guess: bool = False) -> bool:
    """Tell whether a line is the writer's name, alone or before a title or an address."""
    head = re.split(r"[,|(<:]| [-–*]+ | \S+(?:@| at )| (?=\S*\d)", line)[0]
    if head == line:
        return _is_name(line, writer, guess)
    is_sure = _count_names(head, writer) + bool(CONTACT.search(line)) > 1 and " " in head.strip()
    return is_sure and _is_name(" ".join(head.split()[:2]), writer) and not _is_prose([line])


def _starts_signature(rest: list[str], above: str, writer: frozenset[str], is_last: bool) -> bool:
    """Tell whether a sign-off starts at the first of the lines `rest`, none of which is blank.

    `above` is the line of text before them, if any, and `is_last` says that no text follows a later quote.
    """
    first, second = rest[0], rest[1] if len(rest) > 1 and not RULE.fullmatch(rest[1]) else ""
    if len(first) > 120 or (first.count(" ") > 7 and _is_prose([first]) and not _DEVICE.fullmatch(first)):
        return False
    if RULE.fullmatch(first):
        is_footer = len(rest) <= LONGEST_SIGNATURE and (first == "--" or _SMALL_PRINT.search(" ".join(rest)))
        is_named = any(_count_names(line, writer) > 1 and not _is_prose([line]) for line in rest[1:3])
        is_advert = len(first) >= 30 and len(rest) < 6 and bool(CONTACT.search(rest[-1]))
        return bool(is_footer) or is_named or len(rest) == 1 or (is_last and (is_advert or _is_card(rest)))
    if closing := _CLOSING.match(first):
        if not (name := first[closing.end() :]):
            return not _is_prose([second]) or (first[-1] != "," and bool(above))
        if _is_name(name.rstrip(".!"), writer, guess=not _is_prose([second])):
            return True
    is_finished = not re.search(r"[\w:,]$", above) or bool(CONTACT.search(above))
    is_phrase = first.count(" ") < 5 if first[-1] == "," else bool(above) and first.count(" ") < 2
    if (
        is_finished
        and is_phrase
        and not first.endswith(_STOPS)
        and _names_writer(second, writer, first[-1] == ",")
    ):
        return True  # a closing phrase in any language
    if above and not second and _DEVICE.fullmatch(first):
        return True
    words = list(map(folded, _WORD.findall(first))) or [""]
    is_placed = is_last and above[-1:] not in ":" and (not second or (" " in first and _is_card(rest[:8])))
    is_initial = len(first) < 4 and len(words[0]) == 1 and any(name[0] == words[0] for name in writer)
    is_likely = is_given_name(words[0]) or ((is_finished or above[-1] == ",") and not first.endswith(_STOPS))
    return (is_placed and is_initial) or _names_writer(first, writer, guess=is_placed and is_likely)


def _continues_signature(paragraph: list[str], is_short_tail: bool) -> bool:
    """Tell whether a paragraph below a sign-off is part of the signature.

    `is_short_tail` says that few lines are left after contact details, where even prose belongs to it.
    """
    whole = " ".join(paragraph)
    if _POSTSCRIPT.match(whole) or _CODE.search(whole):
        return False
    is_card = len(paragraph) <= LONGEST_SIGNATURE and not _is_prose(paragraph) and whole[-1] != ":"
    return is_card or is_short_tail or bool(_SMALL_PRINT.search(whole))


def _mark_signatures(run: list[LetterLine], writer: frozenset[str], has_text: bool, is_last: bool) -> None:
    """Mark the sign-offs in lines that one person wrote in a row. `has_text` says that text came before."""
    rows = [row for row, line in enumerate(run) if line.text and line.role == "text"]
    above, signed, has_contact = "", False, False
    for place, row in enumerate(rows):
        line, rest = run[row], [run[below].text for below in rows[place : place + LONGEST_SIGNATURE + 1]]
        is_below_rule = len(rest) > LONGEST_SIGNATURE and RULE.fullmatch(run[row - 1].text)
        is_new = not row or not run[row - 1].text or is_below_rule or _POSTSCRIPT.match(line.text)
        paragraph = list(takewhile(bool, (below.text for below in run[row : row + 30]))) if is_new else []
        if signed and paragraph:
            signed = _continues_signature(paragraph, has_contact and len(rest) <= LONGEST_SIGNATURE)
        if not signed and (has_text or above):
            is_card = (
                len(paragraph) > 2
                and _is_card(paragraph)
                and not (_is_prose(rest[:1]) or _CODE.search(line.text))
            )
            is_signed_card = (
                is_card and _count_names(" ".join(paragraph), writer) > 1 and not above.endswith(":")
            )
            signed, has_contact = is_signed_card or _starts_signature(rest, above, writer, is_last), False
        if signed:
            line.role, has_contact = "signature", has_contact or bool(CONTACT.search(line.text))
        else:
            above = line.text


@lru_cache(maxsize=128)  # the markup and masking both ask for each mail of a thread
def parse_letter(text: str, context: Context = NO_CONTEXT) -> list[LetterLine]:
    """Return a mail's lines without their quote marks, with their depths and roles. Do not change them."""
    lines = list(_unmarked(text, context.people))
    _rejoin_spills(lines)
    _mark_notices(lines)
    _mark_introductions(lines, context)
    groups = groupby((line for line in lines if line.role != "notice"), lambda line: (line.depth, line.role))
    runs = [list(run) for (_, role), run in groups if role == "text"]
    for run in runs:
        _assign(dropwhile(lambda line: not line.is_delimiter, run), "signature")
    written = [line for line in lines if line.text and line.role == "text" and not line.depth]
    has_text = False
    for run in runs:
        if not (worded := [line for line in run if line.text and line.role == "text"]):
            continue
        is_quoted, is_last = bool(run[0].depth), bool(written) and worded[-1] is written[-1]
        may_greet = is_quoted or (not has_text and worded[0] is not written[-1])
        if may_greet and _is_greeting(worded[0].text, context.people):
            worded[0].role = "greeting"
        writer = context.people if is_quoted else context.writer
        _mark_signatures(run, writer, is_quoted or has_text, is_quoted or is_last)
        has_text |= not is_quoted and any(line.role == "text" for line in worded)
    return lines
